"""Change frames that come over a radio in shards, and what their node is told of them."""

import dataclasses
from sqlite3 import Connection

from basestation.kinds.pictures.changes.admission import lacks_references
from basestation.store import streams
from basestation.store.schema import FAILED
from node.errors import PacketError
from node.packet import parse
from node.protocol.downlinks import MOST_FRAMES, UNUSABLE, Shard
from node.protocol.envelope import Envelope
from node.protocol.radio_tags import EPOCHS
from node.protocol.replies import join_shards

MIGRATION = """
    -- A node's latest, in the order in which they were first heard.
    CREATE TABLE sharded_frames (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        node_id INTEGER NOT NULL REFERENCES nodes,
        epoch INTEGER NOT NULL,     -- its low bits
        sequence INTEGER NOT NULL,
        clock REAL NOT NULL,        -- its capture time by the network's clock
        synced INTEGER NOT NULL,
        cut TEXT NOT NULL,          -- what all of its shards have in common
        lacks INTEGER NOT NULL,     -- as in a downlink
        UNIQUE (node_id, epoch, sequence));

    CREATE TABLE shards (
        frame INTEGER NOT NULL REFERENCES sharded_frames ON DELETE CASCADE,
        number INTEGER NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (frame, number));
"""

_KEPT = 3 * MOST_FRAMES


def add_shard(
    db: Connection, node_id: int, shard: Shard, frame: Envelope, received: float
) -> Envelope | None:
    """Returns `frame` with its packet, if this shard makes it whole and it can be decoded.

    Raises `PacketError` if its shards make no packet.
    """
    key, cut = (node_id, frame.epoch % EPOCHS, frame.sequence), str((*shard[2:4], len(shard.data)))
    of_key = "(node_id, epoch, sequence) = (?, ?, ?)"
    db.execute(f"DELETE FROM sharded_frames WHERE {of_key} AND cut != ?", (*key, cut))
    if not (row := db.execute(f"SELECT * FROM sharded_frames WHERE {of_key}", key).fetchone()):
        new = "INSERT INTO sharded_frames VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING *"
        (row,) = db.execute(new, (*key, frame.clock, frame.synced, cut, shard.needed)).fetchall()
        db.execute(
            "DELETE FROM sharded_frames WHERE id IN (SELECT id FROM sharded_frames"
            " WHERE node_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (node_id, _KEPT),
        )
    if row["lacks"] in (0, UNUSABLE):
        return None
    db.execute("REPLACE INTO shards VALUES (?, ?, ?)", (row["id"], shard.number, shard.data))
    held = dict(db.execute("SELECT number, data FROM shards WHERE frame = ?", (row["id"],)))
    if len(held) < shard.needed:
        _set_lacks(db, row["id"], shard.needed - len(held))
        return None
    _set_lacks(db, row["id"], UNUSABLE)
    db.execute("DELETE FROM shards WHERE frame = ?", (row["id"],))
    packet = join_shards(held, shard.needed)[: -shard.padding or None]
    if parse(packet).counter != shard.counter:
        raise PacketError("its shards are of another frame")
    age = max(0, received - row["clock"]) if row["synced"] else None
    times = {"clock": row["clock"], "age": age, "synced": bool(row["synced"])}
    whole = dataclasses.replace(frame, packets=[packet], **times)
    if lacks_references(db, next(iter(streams.streams_of(db, node_id, frame.epoch)), None), whole):
        return None
    _set_lacks(db, row["id"], 0)
    return whole


def latest_frames(db: Connection, node_id: int, epoch: int) -> dict[int, int]:
    """As `Downlink.frames`, the newest first. One that has failed to decode spoils the newest."""
    rows = db.execute(
        """SELECT sequence, lacks, lacks = 0 AND EXISTS (SELECT 1 FROM streams s CROSS JOIN frames f
            ON stream_id = s.id WHERE s.node_id = ?1 AND s.epoch & ?2 = ?3
            AND f.sequence = h.sequence AND state = ?4)
        FROM sharded_frames h WHERE node_id = ?1 AND epoch = ?3 ORDER BY sequence DESC LIMIT ?5""",
        (node_id, EPOCHS - 1, epoch % EPOCHS, FAILED, MOST_FRAMES),
    ).fetchall()
    frames = {sequence: UNUSABLE if failed else lacks for sequence, lacks, failed in rows}
    if len(rows) > 1 and rows[1][2]:
        frames[rows[0][0]] = UNUSABLE
    return frames


def _set_lacks(db: Connection, frame: int, lacks: int) -> None:
    db.execute("UPDATE sharded_frames SET lacks = ? WHERE id = ?", (lacks, frame))
