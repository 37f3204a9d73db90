"""Adding frames to the store, and packets to its frames. The caller holds the transaction."""

import dataclasses
from sqlite3 import Connection

from basestation.store.schema import QUEUED
from basestation.store.streams import Filed
from node.protocol.envelope import join_packets


@dataclasses.dataclass(frozen=True)
class NewFrame:
    """The columns of `frames` that its arrival decides. `schema` says what each means."""

    node_id: int
    stream_id: int
    sequence: int
    kind: int
    captured: float
    timing: str
    clock: float
    received: float
    packets: int
    expected: int
    awaits: int | None
    due: float


def add_frame(db: Connection, frame: NewFrame, packets: list[bytes]) -> None:
    row = vars(frame) | {"bytes": sum(map(len, packets))}
    added = db.execute(f"INSERT INTO frames ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    db.execute("INSERT INTO payloads VALUES (?, ?)", (added.lastrowid, join_packets(packets)))
    db.execute("INSERT OR IGNORE INTO memories (node_id, kind) VALUES (:node_id, :kind)", row)
    query = "UPDATE nodes SET frames = frames + 1, bytes = bytes + :bytes WHERE id = :node_id"
    db.execute(query, row)


def add_packets(db: Connection, node_id: int, frame: Filed, added: list[bytes], due: float) -> None:
    """The frame is then solved again."""
    packets, size = frame.packets + added, sum(map(len, added))
    query = "UPDATE payloads SET packets = ? WHERE frame_id = ?"
    db.execute(query, (join_packets(packets), frame.id))
    db.execute(
        f"UPDATE frames SET packets = ?, bytes = bytes + ?, due = ?, state = {QUEUED},"
        " previewed = 0, attempts = 0 WHERE id = ?",
        (len(packets), size, due, frame.id),
    )
    db.execute("UPDATE nodes SET bytes = bytes + ? WHERE id = ?", (size, node_id))


def stop_awaiting(db: Connection, stream_id: int, after: int, through: int) -> None:
    """No frame of the stream need wait any longer for one numbered in this range."""
    query = "UPDATE frames SET awaits = NULL WHERE stream_id = ? AND awaits > ? AND awaits <= ?"
    db.execute(query, (stream_id, after, through))


def date_frame(db: Connection, frame_id: int, captured: float, timing: str, clock: float) -> None:
    query = "UPDATE frames SET captured = ?, timing = ?, clock = ? WHERE id = ?"
    db.execute(query, (captured, timing, clock, frame_id))
