"""Adding frames to the store, and packets to its frames. The caller holds the transaction."""

import dataclasses
from sqlite3 import Connection, Row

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
    era: int
    carried: bool
    unjudged: bool
    fingerprint: bytes | None
    repeats: int | None


def add_frame(db: Connection, frame: NewFrame, packets: list[bytes]) -> None:
    row = vars(frame) | {"bytes": sum(map(len, packets))}
    added = db.execute(f"INSERT INTO frames ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    db.execute("INSERT INTO payloads VALUES (?, ?)", (added.lastrowid, join_packets(packets)))
    db.execute(
        "INSERT INTO node_kinds VALUES (:node_id, :kind, 0, :id) ON CONFLICT DO UPDATE"
        " SET last_frame = :id WHERE NOT :carried AND :repeats IS NULL",
        row | {"id": added.lastrowid},
    )
    db.execute(
        "UPDATE nodes SET frames = frames + (:repeats IS NULL), bytes = bytes + :bytes"
        " WHERE id = :node_id",
        row,
    )


def add_packets(db: Connection, frame: Filed, added: list[bytes], due: float) -> None:
    """The frame is then solved again."""
    packets, size = frame.packets + added, sum(map(len, added))
    query = "UPDATE payloads SET packets = ? WHERE frame_id = ?"
    db.execute(query, (join_packets(packets), frame.id))
    db.execute(
        f"UPDATE frames SET packets = ?, bytes = bytes + ?, due = ?, state = {QUEUED},"
        " previewed = 0, attempts = 0 WHERE id = ?",
        (len(packets), size, due, frame.id),
    )
    db.execute("UPDATE nodes SET bytes = bytes + ? WHERE id = ?", (size, frame.node_id))


def stop_awaiting(db: Connection, stream_id: int, after: int, through: int) -> None:
    """No frame of the stream need wait any longer for one numbered in this range."""
    query = "UPDATE frames SET awaits = NULL WHERE stream_id = ? AND awaits > ? AND awaits <= ?"
    db.execute(query, (stream_id, after, through))


def stop_awaiting_others(db: Connection, node_id: int, stream_id: int) -> None:
    """The node now runs on this stream's state, so what its others await will not come."""
    db.execute(
        "UPDATE frames INDEXED BY frames_awaiting SET awaits = NULL WHERE awaits IS NOT NULL"
        " AND stream_id IN (SELECT id FROM streams WHERE node_id = ? AND id != ?)",
        (node_id, stream_id),
    )


def date_frame(db: Connection, frame_id: int, captured: float, timing: str) -> list[Row]:
    """With the other sendings of its picture. Returns `id` and `kind` of each."""
    (first,) = db.execute(
        "SELECT ifnull(repeats, id) FROM frames WHERE id = ?", (frame_id,)
    ).fetchone()
    sendings = "FROM frames WHERE id = ?1 OR repeats = ?1"
    db.execute(
        "UPDATE memories SET captured = ?2 WHERE (node_id, kind, stream_id, sequence)"
        f" IN (SELECT node_id, kind, stream_id, sequence {sendings})",
        (first, captured),
    )
    return db.execute(
        f"UPDATE frames SET captured = ?2, timing = ?3 WHERE id IN (SELECT id {sendings})"
        " RETURNING id, kind",
        (first, captured, timing),
    ).fetchall()


def mark_carried(db: Connection, frame_id: int, clock: float) -> None:
    db.execute("UPDATE frames SET carried = 1, clock = ? WHERE id = ?", (clock, frame_id))
