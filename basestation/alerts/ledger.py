"""The stored alerts. An alert is one incident, with a row for each node or trouble in it."""

import dataclasses
import itertools
from sqlite3 import Connection, Row

from basestation.alerts.trouble import Trouble, TroubleKind

_NAMES_SHOWN = 10


@dataclasses.dataclass(frozen=True)
class Alert:
    id: int
    kind: TroubleKind
    nodes: list[str]
    """While it is open, those still in trouble."""
    message: str
    since: float
    fired: float
    cleared: float | None


@dataclasses.dataclass(frozen=True)
class Entry:
    """One node's part in an open alert."""

    id: int
    incident: int
    fired: float
    trouble: Trouble


def open_entries(db: Connection) -> dict[int, list[Entry]]:
    """By node."""
    entries: dict[int, list[Entry]] = {}
    for row in db.execute("SELECT * FROM alerts WHERE cleared IS NULL"):
        trouble = Trouble(row["kind"], row["detail"], row["since"])
        entry = Entry(row["id"], row["incident"], row["fired"], trouble)
        entries.setdefault(row["node_id"], []).append(entry)
    return entries


def new_incident(db: Connection) -> int:
    return db.execute("SELECT ifnull(max(incident), 0) + 1 FROM alerts").fetchone()[0]


def add_entry(db: Connection, incident: int, node_id: int, trouble: Trouble, now: float) -> None:
    db.execute(
        "INSERT INTO alerts (incident, node_id, kind, detail, since, fired)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (incident, node_id, *trouble, now),
    )


def clear_entry(db: Connection, entry: Entry, now: float) -> None:
    db.execute("UPDATE alerts SET cleared = ? WHERE id = ?", (now, entry.id))


def read_alert(db: Connection, incident: int) -> Alert:
    return _read(db, "?", incident)[0]


def list_alerts(db: Connection, cleared: int) -> list[Alert]:
    """All that are open, then the `cleared` latest of the others."""
    is_open = "SELECT incident FROM alerts WHERE cleared IS NULL"
    over = f"SELECT DISTINCT incident FROM alerts WHERE incident NOT IN ({is_open})"
    return _read(db, is_open) + _read(db, f"{over} ORDER BY incident DESC LIMIT ?", cleared)


def _read(db: Connection, incidents: str, *values: int) -> list[Alert]:
    rows = db.execute(
        "SELECT a.*, name FROM alerts a JOIN nodes n ON n.id = node_id"
        f" WHERE incident IN ({incidents}) ORDER BY incident DESC, name",
        values,
    )
    return [_alert([*group]) for _, group in itertools.groupby(rows, lambda row: row["incident"])]


def _alert(rows: list[Row]) -> Alert:
    lasting = [row for row in rows if row["cleared"] is None]
    nodes = list(dict.fromkeys(row["name"] for row in lasting or rows))
    if len(nodes) == 1:
        details = dict.fromkeys(row["detail"] for row in lasting or rows)
        message = f"{nodes[0]}: {'; '.join(details)}"
    else:
        more = ", ..." * (len(nodes) > _NAMES_SHOWN)
        message = f"{len(nodes)} nodes have fallen silent: {', '.join(nodes[:_NAMES_SHOWN])}{more}"
    since, fired = (min(row[column] for row in rows) for column in ("since", "fired"))
    cleared = None if lasting else max(row["cleared"] for row in rows)
    return Alert(rows[0]["incident"], rows[0]["kind"], nodes, message, since, fired, cleared)
