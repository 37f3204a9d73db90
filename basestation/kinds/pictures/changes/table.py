"""The stored references, and the packets of deleted frames that others still depend on.

A stream is cut into blocks. A reference that a frame of a later block names is pinned, so that each
block can be decoded without any before it: damage stops at its end, and retention frees whole ones.
The other references are only the latest few, which save decoding the block again for each frame.
"""

from collections.abc import Iterable
from sqlite3 import Connection

from basestation.store.schema import FAILED, QUEUED
from node.changes import is_change_packet
from node.protocol.envelope import PICTURE, split_packets

BLOCK = 256

MIGRATION = """
    CREATE TABLE change_references (
        stream_id INTEGER NOT NULL REFERENCES streams,
        sequence INTEGER NOT NULL,
        pinned_for INTEGER,         -- the last frame of a later block that names it
        reference BLOB NOT NULL,
        PRIMARY KEY (stream_id, sequence));

    CREATE TABLE retired_changes (
        stream_id INTEGER NOT NULL REFERENCES streams,
        sequence INTEGER NOT NULL,
        packets BLOB NOT NULL,
        PRIMARY KEY (stream_id, sequence));
    CREATE TRIGGER retire_change_frame BEFORE DELETE ON frames WHEN old.kind = 1 BEGIN
        REPLACE INTO retired_changes SELECT old.stream_id, old.sequence, packets FROM payloads
        WHERE frame_id = old.id
            AND substr(packets, 3, 1) BETWEEN x'60' AND x'7f';  -- the first is of format 3
        DELETE FROM change_references
        WHERE (stream_id, sequence) = (old.stream_id, old.sequence) AND pinned_for IS NULL;
    END;
"""


def packets_of(db: Connection, stream_id: int, sequence: int) -> list[bytes] | None:
    """Of a change frame. Once it is deleted, a card may bring a shaped one under its number."""
    rows = db.execute(
        "SELECT p.packets FROM frames JOIN payloads p ON frame_id = id"
        " WHERE stream_id = ?1 AND sequence = ?2"
        " UNION ALL SELECT packets FROM retired_changes WHERE stream_id = ?1 AND sequence = ?2",
        (stream_id, sequence),
    )
    frames = [split_packets(packets) for (packets,) in rows]
    return next((packets for packets in frames if is_change_packet(packets[0])), None)


def is_lost(db: Connection, stream_id: int, sequence: int) -> bool:
    """Whether the frame could not be decoded, and no reference was kept of it."""
    return bool(
        db.execute(
            f"SELECT 1 FROM frames WHERE stream_id = ?1 AND sequence = ?2 AND state = {FAILED}"
            " AND NOT EXISTS"
            " (SELECT 1 FROM change_references WHERE stream_id = ?1 AND sequence = ?2)",
            (stream_id, sequence),
        ).fetchone()
    )


def read_reference(db: Connection, stream_id: int, sequence: int) -> bytes | None:
    query = "SELECT reference FROM change_references WHERE stream_id = ? AND sequence = ?"
    row = db.execute(query, (stream_id, sequence)).fetchone()
    return row and row[0]


def unpinned(db: Connection, stream_id: int) -> list[int]:
    query = "SELECT sequence FROM change_references WHERE stream_id = ? AND pinned_for IS NULL"
    return [sequence for (sequence,) in db.execute(query, (stream_id,))]


def save_reference(db: Connection, stream_id: int, sequence: int, reference: bytes) -> None:
    db.execute(
        "INSERT INTO change_references VALUES (?, ?, NULL, ?)"
        " ON CONFLICT DO UPDATE SET reference = excluded.reference",
        (stream_id, sequence, reference),
    )


def pin(db: Connection, stream_id: int, sequence: int, named_by: int) -> None:
    db.execute(
        "UPDATE change_references SET pinned_for = ?3"
        " WHERE stream_id = ?1 AND sequence = ?2 AND ifnull(pinned_for, -1) < ?3",
        (stream_id, sequence, named_by),
    )


def drop_references(db: Connection, stream_id: int, sequences: Iterable[int]) -> None:
    db.executemany(
        "DELETE FROM change_references WHERE stream_id = ? AND sequence = ? AND pinned_for IS NULL",
        [(stream_id, sequence) for sequence in sequences],
    )


def drop_earlier_streams(db: Connection, stream_id: int) -> None:
    """The unpinned references of the node's earlier state folders, which may never send again."""
    db.execute(
        "DELETE FROM change_references WHERE pinned_for IS NULL AND stream_id IN (SELECT id"
        " FROM streams WHERE id < ?1 AND node_id = (SELECT node_id FROM streams WHERE id = ?1))",
        (stream_id,),
    )


def drop_unneeded(db: Connection) -> None:
    """After frames have been deleted: what no remaining frame depends on."""
    # A frame that has yet to be decoded has pinned nothing, so its stream waits.
    streams = db.execute(
        "SELECT id, (SELECT min(sequence) FROM frames WHERE stream_id = s.id) FROM streams s"
        " WHERE EXISTS (SELECT 1 FROM retired_changes WHERE stream_id = s.id)"
        " AND NOT EXISTS (SELECT 1 FROM frames f WHERE f.node_id = s.node_id"
        f" AND kind = {PICTURE} AND state = {QUEUED} AND stream_id = s.id)"
    ).fetchall()
    for stream_id, first in streams:
        start = float("inf") if first is None else first // BLOCK * BLOCK
        db.execute(
            "DELETE FROM change_references"
            " WHERE stream_id = ?1 AND sequence < ?2 AND ifnull(pinned_for, -1) < ?2",
            (stream_id, start),
        )
        # Packets of pinned references stay, as a frame's lineage is checked against them.
        db.execute(
            "DELETE FROM retired_changes WHERE stream_id = ?1 AND sequence < ?2"
            " AND sequence NOT IN (SELECT sequence FROM change_references WHERE stream_id = ?1)",
            (stream_id, start),
        )
