"""What a solver carries from frame to frame.

A frame takes the memory that ends nearest before it in capture order. So frames that come late,
or are sent again, build on each other and leave the memory of the newest as it was.
"""

from sqlite3 import Connection, Row
from typing import NamedTuple

_MOST = 8


class Position(NamedTuple):
    """A frame's place in capture order."""

    captured: float
    stream_id: int
    sequence: int

    @classmethod
    def of(cls, row: Row) -> "Position":
        return cls(*(row[name] for name in cls._fields))


def positions(db: Connection, node_id: int, kind: int) -> dict[int, Position]:
    """Where each of the node's memories ends, by its id."""
    query = "SELECT id, captured, stream_id, sequence FROM memories WHERE node_id = ? AND kind = ?"
    return {row["id"]: Position.of(row) for row in db.execute(query, (node_id, kind))}


def choose(ends: dict[int, Position], frame: Row) -> int | None:
    """A repeat takes none that has seen its picture. Each sending then keeps to its own."""
    place = Position(frame["captured"], 0, 0) if frame["repeats"] else Position.of(frame)
    earlier = [id_ for id_ in ends if ends[id_] < place]
    return max(earlier, key=lambda id_: (ends[id_].captured, -id_), default=None)


def read(db: Connection, memory_id: int | None) -> bytes | None:
    row = db.execute("SELECT data FROM memories WHERE id = ?", (memory_id,)).fetchone()
    return row and row["data"]


def save(db: Connection, memory_id: int | None, frame_id: int, data: bytes | None) -> None:
    """As it is after that frame. With no `memory_id` it is a new one, for which the oldest goes."""
    if memory_id is None:
        db.execute(
            "DELETE FROM memories WHERE id IN (SELECT m.id FROM frames f"
            " JOIN memories m USING (node_id, kind) WHERE f.id = ?"
            " ORDER BY m.captured DESC, m.id LIMIT -1 OFFSET ?)",
            (frame_id, _MOST - 1),
        )
    db.execute(
        "REPLACE INTO memories SELECT ?, node_id, kind, captured, stream_id, sequence, ?"
        " FROM frames WHERE id = ?",
        (memory_id, data, frame_id),
    )
