"""Reading stored frames."""

import dataclasses
import math
import time
from collections.abc import Iterator, Sequence
from sqlite3 import Connection, Row

from node.protocol.envelope import split_packets

IN_CAPTURE_ORDER = "captured {0}, stream_id {0}, sequence {0}"
"""For ORDER BY, with ASC or DESC."""

_SKEW_SECONDS = 5.0
_FRAMES = """
    SELECT f.id, epoch, sequence, captured, p.packets, repeats, stream_id
    FROM frames f JOIN streams s ON s.id = stream_id JOIN payloads p ON frame_id = f.id"""


@dataclasses.dataclass(frozen=True)
class Frame:
    id: int
    epoch: int
    sequence: int
    captured: float
    packets: list[bytes]
    repeats: int | None = None
    stream_id: int = 0

    @property
    def picture(self) -> int:
        """The frame that its results are stored under."""
        return self.repeats or self.id


def read_frames(
    db: Connection, node_id: int, kind: int, since: float = 0.0, until: float = math.inf
) -> Iterator[Frame]:
    """In capture order."""
    where = "f.node_id = ? AND kind = ? AND captured BETWEEN ? AND ?"
    query = f"{_FRAMES} WHERE {where} ORDER BY {IN_CAPTURE_ORDER.format('ASC')}"
    return map(_frame, db.execute(query, (node_id, kind, since, until)))


def frames_by_id(db: Connection, ids: Sequence[int]) -> list[Frame]:
    """Those that are still stored, in the order given."""
    return [_frame(row) for id_ in ids for row in db.execute(f"{_FRAMES} WHERE f.id = ?", (id_,))]


def frame_count(db: Connection) -> int:
    """Without repeats."""
    query = "SELECT count(*) - (SELECT count(*) FROM frames WHERE repeats NOT NULL) FROM frames"
    return db.execute(query).fetchone()[0]


def horizon(db: Connection, node_id: int) -> float:
    """The latest capture time that can be the node's present.

    A frame dated beyond it must not stay the newest until its day comes. The last frame to
    arrive is always within it, since the clock that is wrong may be the station's.
    """
    (last,) = db.execute(
        "SELECT ifnull(max(captured), 0) FROM node_kinds k CROSS JOIN frames ON id = last_frame"
        " WHERE k.node_id = ?",
        (node_id,),
    ).fetchone()
    return max(time.time(), last) + _SKEW_SECONDS


def newest_capture(db: Connection, node_id: int) -> float | None:
    query = "SELECT max(captured) FROM frames WHERE node_id = ? AND captured <= ?"
    return db.execute(query, (node_id, horizon(db, node_id))).fetchone()[0]


def dated_in(db: Connection, era: int) -> list[Row]:
    """`id`, `captured`, `timing`, `clock` and `received` of the frames that a link brought then."""
    return db.execute(
        "SELECT id, captured, timing, clock, received FROM frames"
        " WHERE era = ? AND NOT carried AND repeats IS NULL",
        (era,),
    ).fetchall()


def frames_of(db: Connection, node_id: int) -> list[Row]:
    """`id`, `kind` and `captured`."""
    query = "SELECT id, kind, captured FROM frames WHERE node_id = ?"
    return db.execute(query, (node_id,)).fetchall()


def capture_time_of(db: Connection, frame_id: int) -> float:
    return db.execute("SELECT captured FROM frames WHERE id = ?", (frame_id,)).fetchone()[0]


def time_going_back(db: Connection, node_id: int, until: float, count: int) -> float:
    """The capture time that lies `count` frames before `until`, or else the node's first."""
    return db.execute(
        "SELECT ifnull(min(captured), ?2) FROM (SELECT captured FROM frames"
        " WHERE node_id = ?1 AND captured < ?2 ORDER BY captured DESC LIMIT ?3)",
        (node_id, until, count),
    ).fetchone()[0]


def last_arrival(db: Connection, node_id: int) -> float | None:
    """When a link last brought a new frame of the node's."""
    return db.execute(
        "SELECT max(received) FROM node_kinds k CROSS JOIN frames ON id = last_frame"
        " WHERE k.node_id = ?",
        (node_id,),
    ).fetchone()[0]


def arrival_times(db: Connection, node_id: int, count: int) -> list[float]:
    """When each of the node's newest `count` frames came."""
    query = "SELECT received FROM frames WHERE node_id = ? ORDER BY captured DESC LIMIT ?"
    return [received for (received,) in db.execute(query, (node_id, count))]


def _frame(row: Row) -> Frame:
    return Frame(**{**row, "packets": split_packets(row["packets"])})
