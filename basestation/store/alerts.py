"""The stored alerts. An alert is one incident, with a row for each node or trouble in it."""

import dataclasses
import itertools
from collections.abc import Callable, Collection, Sequence
from sqlite3 import Connection, Row
from typing import Literal, NamedTuple, get_args

from basestation.store import eras
from basestation.store.database import transaction

_NAMES_SHOWN = 10

TroubleKind = Literal["silent", "fall", "blocked", "moved", "electrode", "capture", "twin"]


class Trouble(NamedTuple):
    kind: TroubleKind
    detail: str
    since: float
    """When it began, as a Unix time."""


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
class OpenTrouble:
    """One node's part in an open alert."""

    id: int
    incident: int
    trouble: Trouble


Tell = Callable[[Connection, Alert], None]
"""Called in the transaction that fires or clears an alert."""


class Incidents:
    def __init__(self, db: Connection, tell: Tell) -> None:
        self._db, self._tell = db, tell

    def settle(
        self, node_id: int, entries: Sequence[OpenTrouble], troubles: Sequence[Trouble]
    ) -> None:
        """Clear those of `entries` that are not among `troubles`, and fire what is new."""
        self.clear([entry for entry in entries if entry.trouble not in troubles])
        if new := [each for each in troubles if each not in [entry.trouble for entry in entries]]:
            self.fire({node_id: new})

    def fire(self, troubles: dict[int, list[Trouble]], joins: int | None = None) -> int:
        """As one alert, or with no further word as part of the open alert `joins`."""
        with transaction(self._db):
            (last,) = self._db.execute("SELECT ifnull(max(incident), 0) FROM alerts").fetchone()
            incident, now = joins or last + 1, eras.tick(self._db)
            self._db.executemany(
                "INSERT INTO alerts (incident, node_id, kind, detail, since, fired, fired_era)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                [
                    (incident, node, *each, now.end, now.id)
                    for node in troubles
                    for each in troubles[node]
                ],
            )
            if not joins:
                self._tell(self._db, read_alert(self._db, incident))
        return incident

    def clear(self, entries: Sequence[OpenTrouble]) -> None:
        if not entries:
            return
        with transaction(self._db):
            now = eras.tick(self._db)
            query = "UPDATE alerts SET cleared = ?, cleared_era = ? WHERE id = ?"
            self._db.executemany(query, [(now.end, now.id, entry.id) for entry in entries])
            for incident in {entry.incident for entry in entries}:
                if (alert := read_alert(self._db, incident)).cleared:
                    self._tell(self._db, alert)

    def dismiss(self, incident: int) -> bool:
        """For nodes that are silent because they were taken down."""
        silent = itertools.chain(*open_troubles(self._db, ["silent"]).values())
        self.clear(entries := [entry for entry in silent if entry.incident == incident])
        return bool(entries)


def open_troubles(
    db: Connection, kinds: Collection[str] = get_args(TroubleKind)
) -> dict[int, list[OpenTrouble]]:
    """By node."""
    entries: dict[int, list[OpenTrouble]] = {}
    for row in db.execute("SELECT * FROM alerts WHERE cleared IS NULL"):
        if row["kind"] in kinds:
            trouble = Trouble(row["kind"], row["detail"], row["since"])
            entries.setdefault(row["node_id"], []).append(
                OpenTrouble(row["id"], row["incident"], trouble)
            )
    return entries


def was_dismissed(db: Connection, node_id: int, last_seen: float) -> bool:
    query = "SELECT 1 FROM alerts WHERE node_id = ? AND since = ? AND kind = 'silent'"
    return db.execute(query, (node_id, last_seen)).fetchone() is not None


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


def fired_since(db: Connection, since: float) -> list[Row]:
    """`incident`, `node_id` and `kind` of each trouble, among the latest thousand."""
    query = """SELECT incident, node_id, kind FROM alerts
        WHERE id > (SELECT max(id) - 1000 FROM alerts) AND fired > ?"""
    return db.execute(query, (since,)).fetchall()
