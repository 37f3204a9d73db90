"""What each node's link has carried lately."""

import dataclasses
from collections.abc import Sequence
from sqlite3 import Connection

from basestation.store import eras
from node.support.clock import DAY

_STEP_SECONDS = 900  # every time zone's midnight falls on one
_KEPT_SECONDS = 3 * DAY
_ADD = (
    "INSERT INTO traffic VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET"
    " bytes = bytes + ?4, packets = packets + ?5, expected = expected + ?6,"
    " airtime = coalesce(airtime + ?7, airtime, ?7)"
)


@dataclasses.dataclass(frozen=True)
class Traffic:
    bytes: int
    loss: float | None
    """The share of packets that never came."""
    airtime: float | None
    """Seconds, for a node on a radio."""


def add(
    db: Connection,
    node_id: int,
    when: float,
    packets: Sequence[bytes],
    expected: int,
    airtime: float | None,
) -> None:
    era, start = eras.present(db), when - when % _STEP_SECONDS
    size = sum(map(len, packets))
    db.execute(_ADD, (node_id, start, era.id, size, len(packets), expected, airtime))
    # Not by the date alone, or a clock that jumps ahead for a moment would wipe it all.
    query = "DELETE FROM traffic WHERE node_id = ? AND start < ? AND (era = ? OR ?)"
    db.execute(query, (node_id, when - _KEPT_SECONDS, era.id, era.seconds > _KEPT_SECONDS))


def shift(db: Connection, era: int, seconds: float) -> None:
    steps = round(seconds / _STEP_SECONDS)
    rows = db.execute("DELETE FROM traffic WHERE era = ? RETURNING *", (era,)).fetchall()
    db.executemany(_ADD, [(row[0], row[1] + steps * _STEP_SECONDS, *row[2:]) for row in rows])


def between(db: Connection, node_id: int, start: float, end: float) -> Traffic:
    row = db.execute(
        "SELECT ifnull(sum(bytes), 0), max(0.0, 1 - total(packets) / sum(expected)), sum(airtime)"
        " FROM traffic WHERE node_id = ? AND start BETWEEN ? AND ?",
        (node_id, start, end + _STEP_SECONDS),
    )
    return Traffic(*row.fetchone())
