"""A frame's epoch and sequence number, from the few bits that cross a radio and the store."""

import dataclasses
import hashlib
from sqlite3 import Connection

from node.packets.header import COUNTER_PERIOD
from node.protocol.envelope import Envelope
from node.protocol.radio_tags import EPOCHS, SEQUENCES

_SAME_FRAME_SECONDS = 3600


def complete_tagged(db: Connection, node_id: int, envelope: Envelope) -> Envelope:
    """`envelope` has the low bits of both numbers."""
    stream = db.execute(
        "SELECT epoch, (SELECT max(sequence) FROM frames WHERE stream_id = s.id) AS newest"
        " FROM streams s WHERE node_id = ? AND epoch & ? = ? ORDER BY number DESC LIMIT 1",
        (node_id, EPOCHS - 1, envelope.epoch),
    ).fetchone()
    if stream is None:
        return envelope
    wraps = max(0, round(((stream["newest"] or 0) - envelope.sequence) / SEQUENCES))
    sequence = envelope.sequence + wraps * SEQUENCES
    return dataclasses.replace(envelope, epoch=stream["epoch"], sequence=sequence)


def epoch_of_session(session: str) -> int:
    return int.from_bytes(hashlib.sha256(ascii(session).encode()).digest()[:8]) >> 1


def complete_bare(db: Connection, node_id: int, envelope: Envelope) -> Envelope:
    """`envelope` has the packet's counter for a sequence number, and the network's time.

    It counts on from the frame heard last before it, so a redelivery finds its own frame.
    """
    counter = envelope.sequence
    frames = (
        "SELECT sequence, clock FROM frames WHERE stream_id = (SELECT max(id) FROM streams"
        " WHERE node_id = ? AND epoch = ?) AND clock {} ? ORDER BY sequence {} LIMIT 1"
    )
    values = (node_id, envelope.epoch, envelope.clock)
    if before := db.execute(frames.format("<=", "DESC"), values).fetchone():
        step = (counter - before["sequence"]) % COUNTER_PERIOD
        if step == 0 and envelope.clock - before["clock"] > _SAME_FRAME_SECONDS:
            step = COUNTER_PERIOD
        sequence = before["sequence"] + step
    elif after := db.execute(frames.format(">", "ASC"), values).fetchone():
        sequence = after["sequence"] - (after["sequence"] - counter) % COUNTER_PERIOD
    else:
        sequence = counter
    return dataclasses.replace(envelope, sequence=sequence if sequence >= 0 else counter)
