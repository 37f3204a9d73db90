"""A frame's epoch and sequence number, from the few bits that cross a radio and the store."""

import dataclasses
import hashlib
from sqlite3 import Connection

from basestation.store import streams
from node.packets.header import COUNTER_PERIOD
from node.protocol.envelope import Envelope
from node.protocol.radio_tags import SEQUENCES

_SAME_FRAME_SECONDS = 3600


def complete_tagged(db: Connection, node_id: int, envelope: Envelope) -> Envelope:
    """`envelope` has the low bits of both numbers."""
    if (stream := streams.whole_epoch(db, node_id, envelope.epoch)) is None:
        return envelope
    stream_id, epoch = stream
    newest = streams.newest_sequence(db, stream_id) or 0
    wraps = max(0, round((newest - envelope.sequence) / SEQUENCES))
    sequence = envelope.sequence + wraps * SEQUENCES
    return dataclasses.replace(envelope, epoch=epoch, sequence=sequence)


def epoch_of_session(session: str) -> int:
    return int.from_bytes(hashlib.sha256(ascii(session).encode()).digest()[:8]) >> 1


def complete_bare(db: Connection, node_id: int, envelope: Envelope) -> Envelope:
    """`envelope` has the packet's counter for a sequence number, and the network's time.

    It counts on from the frame heard last before it, so a redelivery finds its own frame.
    """
    counter = envelope.sequence
    known = streams.streams_of(db, node_id, envelope.epoch)
    if not (known and (near := streams.nearest_by_clock(db, known[0], envelope.clock))):
        return envelope
    if near["clock"] <= envelope.clock:
        step = (counter - near["sequence"]) % COUNTER_PERIOD
        if step == 0 and envelope.clock - near["clock"] > _SAME_FRAME_SECONDS:
            step = COUNTER_PERIOD
        sequence = near["sequence"] + step
    else:
        sequence = near["sequence"] - (near["sequence"] - counter) % COUNTER_PERIOD
    return dataclasses.replace(envelope, sequence=sequence if sequence >= 0 else counter)
