"""The stored alerts. An alert is one incident, with a row for each node or trouble in it."""

import dataclasses
import itertools
from collections.abc import Callable, Collection, Sequence
from sqlite3 import Connection, Row
from typing import Literal, NamedTuple, get_args

from basestation.store import eras
from basestation.store.database import transaction
from basestation.store.nodes import is_retired

_NAMES_SHOWN = 10

TroubleKind = Literal[
    "silent",
    "idle",
    "fall",
    "decline",
    "blocked",
    "moved",
    "threshold",
    "electrode",
    "capture",
    "twin",
]


class Trouble(NamedTuple):
    kind: TroubleKind
    detail: str
    since: float
    """When it began, as a Unix time."""
    subject: str = ""
    """The region or the threshold that it is of, if any."""
    level: float = 0.0
    """What the reading was before."""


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
    dismissed: bool
    """Whether it was closed with no sign that the trouble is over."""


@dataclasses.dataclass(frozen=True)
class OpenTrouble:
    """One node's part in an open alert."""

    id: int
    incident: int
    trouble: Trouble
    is_dismissed: bool
    """If so it is shown nowhere, and is kept only so that it does not fire again."""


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
        """As one alert, or as part of the open alert `joins`. Retired nodes fire none."""
        if not (troubles := {n: troubles[n] for n in troubles if not is_retired(self._db, n)}):
            return 0
        with transaction(self._db):
            (last,) = self._db.execute("SELECT ifnull(max(incident), 0) FROM alerts").fetchone()
            incident, now = joins or last + 1, eras.tick(self._db)
            self._db.executemany(
                "INSERT INTO alerts (incident, node_id, kind, detail, since, subject, level,"
                " fired, fired_era) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [
                    (incident, node, *each, now.end, now.id)
                    for node in troubles
                    for each in troubles[node]
                ],
            )
            self._tell(self._db, read_alert(self._db, incident))
        return incident

    def clear(self, entries: Sequence[OpenTrouble]) -> None:
        """They are over."""
        self._close(entries, dismissed=False, held=False)

    def withdraw(self, entries: Sequence[OpenTrouble]) -> None:
        """What they were about is no longer watched."""
        self._close(entries, dismissed=True, held=False)

    def dismiss(self, incident: int) -> bool:
        """It fires again only after its trouble has ended."""
        every = itertools.chain(*open_troubles(self._db).values())
        entries = [each for each in every if each.incident == incident and not each.is_dismissed]
        # A silence ends when its node is heard, which `was_dismissed` tells.
        self._close(entries, True, held=all(each.trouble.kind != "silent" for each in entries))
        return bool(entries)

    def _close(self, entries: Sequence[OpenTrouble], dismissed: bool, held: bool) -> None:
        if not entries:
            return
        with transaction(self._db):
            now, incidents = eras.tick(self._db), set()
            for entry in entries:
                # The page may have dismissed it since it was read.
                if self._db.execute(
                    "UPDATE alerts SET cleared = ?, cleared_era = ?, dismissed = ?"
                    " WHERE id = ? AND cleared IS NULL",
                    (now.end, now.id, dismissed, entry.id),
                ).rowcount:
                    incidents.add(entry.incident)
                self._db.execute("UPDATE alerts SET held = ? WHERE id = ?", (held, entry.id))
            for incident in incidents:
                if (alert := read_alert(self._db, incident)).cleared:
                    self._tell(self._db, alert)


def open_troubles(
    db: Connection, kinds: Collection[str] = get_args(TroubleKind)
) -> dict[int, list[OpenTrouble]]:
    """By node."""
    entries: dict[int, list[OpenTrouble]] = {}
    for row in db.execute(
        "SELECT * FROM alerts WHERE cleared IS NULL UNION ALL SELECT * FROM alerts WHERE held"
    ):
        if row["kind"] in kinds:
            trouble = Trouble(
                row["kind"], row["detail"], row["since"], row["subject"], row["level"]
            )
            entries.setdefault(row["node_id"], []).append(
                OpenTrouble(row["id"], row["incident"], trouble, bool(row["held"]))
            )
    return entries


def was_dismissed(db: Connection, node_id: int, last_seen: float) -> bool:
    query = "SELECT 1 FROM alerts WHERE node_id = ? AND since = ? AND kind = 'silent'"
    return db.execute(query, (node_id, last_seen)).fetchone() is not None


def last_fall(db: Connection, node_id: int, until: float) -> float:
    """When the cover of the whole picture last fell, or 0."""
    return db.execute(
        "SELECT ifnull(max(since), 0) FROM alerts"
        " WHERE node_id = ? AND since <= ? AND kind = 'fall' AND subject = ''",
        (node_id, until),
    ).fetchone()[0]


def read_alert(db: Connection, incident: int) -> Alert:
    return _read(db, "?", incident)[0]


def list_alerts(db: Connection, cleared: int, before: int | None = None) -> list[Alert]:
    """The open ones, then the `cleared` latest of the others; or only those `before` one."""
    is_open = "SELECT incident FROM alerts WHERE cleared IS NULL"
    over = f"SELECT DISTINCT incident FROM alerts WHERE incident NOT IN ({is_open})"
    latest = f"{over} AND incident < ? ORDER BY incident DESC LIMIT ?"
    return ([] if before else _read(db, is_open)) + _read(db, latest, before or 2**62, cleared)


def _read(db: Connection, incidents: str, *values: int) -> list[Alert]:
    rows = db.execute(
        "SELECT a.*, name, ifnull(title, name) AS title"
        " FROM alerts a JOIN nodes n ON n.id = node_id"
        f" WHERE incident IN ({incidents}) ORDER BY incident DESC, name",
        values,
    )
    return [_alert([*group]) for _, group in itertools.groupby(rows, lambda row: row["incident"])]


def _alert(rows: list[Row]) -> Alert:
    lasting = [row for row in rows if row["cleared"] is None]
    nodes = list(dict.fromkeys(row["name"] for row in lasting or rows))
    titles = list({row["name"]: row["title"] for row in lasting or rows}.values())
    if len(nodes) == 1:
        details = dict.fromkeys(row["detail"] for row in lasting or rows)
        message = f"{titles[0]}: {'; '.join(details)}"
    else:
        more = ", ..." * (len(nodes) > _NAMES_SHOWN)
        message = f"{len(nodes)} nodes have fallen silent: {', '.join(titles[:_NAMES_SHOWN])}{more}"
    since, fired = (min(row[column] for row in rows) for column in ("since", "fired"))
    cleared = None if lasting else max(row["cleared"] for row in rows)
    dismissed = any(row["dismissed"] for row in rows if cleared and row["cleared"] == cleared)
    return Alert(
        rows[0]["incident"], rows[0]["kind"], nodes, message, since, fired, cleared, dismissed
    )


def fired_since(db: Connection, since: float) -> list[Row]:
    """`incident`, `node_id` and `kind` of each trouble, among the latest thousand."""
    query = """SELECT incident, node_id, kind FROM alerts
        WHERE id > (SELECT max(id) - 1000 FROM alerts) AND fired > ?"""
    return db.execute(query, (since,)).fetchall()
