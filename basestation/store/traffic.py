"""What each node's link has carried lately."""

import dataclasses
from collections.abc import Sequence
from sqlite3 import Connection

from node.support.clock import DAY

_STEP_SECONDS = 900  # every time zone's midnight falls on one
_KEPT_SECONDS = 3 * DAY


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
    db.execute(
        "INSERT INTO traffic VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET"
        " bytes = bytes + ?3, packets = packets + ?4, expected = expected + ?5,"
        " airtime = coalesce(airtime + ?6, airtime, ?6)",
        (
            node_id,
            when - when % _STEP_SECONDS,
            sum(map(len, packets)),
            len(packets),
            expected,
            airtime,
        ),
    )
    query = "DELETE FROM traffic WHERE node_id = ? AND start < ?"
    db.execute(query, (node_id, when - _KEPT_SECONDS))


def since(db: Connection, node_id: int, start: float) -> Traffic:
    row = db.execute(
        "SELECT ifnull(sum(bytes), 0), max(0.0, 1 - total(packets) / sum(expected)), sum(airtime)"
        " FROM traffic WHERE node_id = ? AND start >= ?",
        (node_id, start),
    )
    return Traffic(*row.fetchone())
