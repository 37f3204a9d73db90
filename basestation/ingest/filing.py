"""Filing a checked frame under its stream and sequence number."""

from sqlite3 import Connection
from typing import Literal, NamedTuple

from basestation.ingest.timing import Earlier, capture_time
from basestation.kinds import KINDS
from basestation.kinds.base import Place
from basestation.store import streams, writing
from basestation.store.streams import Filed
from node.protocol.envelope import Envelope

Places = dict[bytes, Place]
"""An envelope's good packets."""


class Filing(NamedTuple):
    outcome: Literal["stored", "merged", "duplicate"]
    stream_id: int
    added: list[bytes]


def file_frame(
    db: Connection, node_id: int, envelope: Envelope, places: Places, received: float, due: float
) -> Filing:
    """`due` is when to stop waiting for its other packets."""
    if not (known := streams.streams_of(db, node_id, envelope.epoch)):
        streams.learn_epoch(db, node_id, envelope.epoch)
        known = streams.streams_of(db, node_id, envelope.epoch)
    numbered_alike = [streams.filed_under(db, each, envelope.sequence) for each in known]
    for held in numbered_alike:
        if held is None or held.kind != envelope.kind:
            continue
        if not (added := [packet for packet in places if packet not in held.packets]):
            _stop_awaiting(db, held.stream_id, envelope)
            return Filing("duplicate", held.stream_id, [])
        if _are_one_frame(held, places):
            writing.add_packets(db, node_id, held, added, due)
            return Filing("merged", held.stream_id, added)
    # Another frame under a number already used: the node's state was restored from a copy.
    is_free = known and numbered_alike[0] is None
    stream_id = known[0] if is_free else streams.add_stream(db, node_id, envelope.epoch)
    before = streams.frame_before(db, stream_id, envelope.sequence)
    earlier = Earlier(before["captured"], before["clock"]) if before else None
    frame = writing.NewFrame(
        *(node_id, stream_id, envelope.sequence, envelope.kind),
        *capture_time(envelope, received, earlier),
        clock=envelope.clock,
        received=received,
        packets=len({place.index for place in places.values()}),
        expected=next(iter(places.values())).count,
        awaits=_awaited(db, stream_id, envelope),
        due=due,
    )
    writing.add_frame(db, frame, list(places))
    _stop_awaiting(db, stream_id, envelope)
    return Filing("stored", stream_id, list(places))


def _are_one_frame(held: Filed, new: Places) -> bool:
    places = {packet: KINDS[held.kind].check(packet) for packet in held.packets} | new
    distinct = len({place.index for place in places.values()}) == len(places)
    return distinct and all(map(places[held.packets[0]].is_with, places.values()))


def _awaited(db: Connection, stream_id: int, envelope: Envelope) -> int | None:
    earlier = envelope.sequence - envelope.back
    return earlier if envelope.back and not streams.filed_under(db, stream_id, earlier) else None


def _stop_awaiting(db: Connection, stream_id: int, envelope: Envelope) -> None:
    """The node holds no frame between this one and the one that it points back to."""
    after = envelope.sequence - envelope.back if envelope.back else -1
    writing.stop_awaiting(db, stream_id, after, envelope.sequence)
