"""Reading stored frames."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from sqlite3 import Connection, Row

from node.protocol.envelope import split_packets

_FRAMES = """
    SELECT f.id, epoch, sequence, captured, p.packets
    FROM frames f JOIN streams s ON s.id = stream_id JOIN payloads p ON frame_id = f.id"""


@dataclasses.dataclass(frozen=True)
class Frame:
    id: int
    epoch: int
    sequence: int
    captured: float
    packets: list[bytes]


def read_frames(
    db: Connection, node_id: int, kind: int, since: float = 0.0, until: float = math.inf
) -> Iterator[Frame]:
    """By capture time."""
    where = "f.node_id = ? AND kind = ? AND captured BETWEEN ? AND ? ORDER BY captured"
    return map(_frame, db.execute(f"{_FRAMES} WHERE {where}", (node_id, kind, since, until)))


def frames_by_id(db: Connection, ids: Sequence[int]) -> list[Frame]:
    """Those that are still stored, in the order given."""
    return [_frame(row) for id_ in ids for row in db.execute(f"{_FRAMES} WHERE f.id = ?", (id_,))]


def frame_count(db: Connection) -> int:
    return db.execute("SELECT count(*) FROM frames").fetchone()[0]


def capture_time_of(db: Connection, frame_id: int) -> float:
    return db.execute("SELECT captured FROM frames WHERE id = ?", (frame_id,)).fetchone()[0]


def times_after(db: Connection, node_id: int, time: float, count: int) -> list[float]:
    """The capture times of the node's next `count` frames."""
    query = "SELECT captured FROM frames WHERE node_id = ? AND captured > ? ORDER BY 1 LIMIT ?"
    return [captured for (captured,) in db.execute(query, (node_id, time, count))]


def time_going_back(db: Connection, node_id: int, time: float, count: int) -> float:
    """The capture time that lies `count` frames before `time`, or else the node's first."""
    return db.execute(
        "SELECT ifnull(min(captured), ?2) FROM (SELECT captured FROM frames"
        " WHERE node_id = ?1 AND captured < ?2 ORDER BY captured DESC LIMIT ?3)",
        (node_id, time, count),
    ).fetchone()[0]


def arrival_times(db: Connection, node_id: int, count: int) -> list[float]:
    """When each of the node's newest `count` frames came."""
    query = "SELECT received FROM frames WHERE node_id = ? ORDER BY captured DESC LIMIT ?"
    return [received for (received,) in db.execute(query, (node_id, count))]


def _frame(row: Row) -> Frame:
    packets = split_packets(row["packets"])
    return Frame(row["id"], row["epoch"], row["sequence"], row["captured"], packets)
