"""Filing a checked frame under its stream and sequence number."""

import dataclasses
import logging
from sqlite3 import Connection
from typing import Literal, NamedTuple

from basestation.ingest.arrivals import Arrival
from basestation.ingest.redating import redate
from basestation.ingest.timing import Earlier, capture_time
from basestation.kinds import KINDS
from basestation.kinds.base import Place
from basestation.store import eras, frames, queue, repeats, streams, twins, writing
from basestation.store.nodes import node_name
from basestation.store.streams import Filed
from node.protocol.envelope import Envelope

log = logging.getLogger(__name__)

_CLOCK_STEP = 0.001  # of an envelope, in seconds

Places = dict[bytes, Place]
"""An envelope's good packets."""


class Filing(NamedTuple):
    outcome: Literal["stored", "merged", "duplicate", "lacking"]
    node_id: int
    """The sender's own, or its twin's."""
    stream_id: int | None
    added: list[bytes]


def file_frame(
    db: Connection, node_id: int, envelope: Envelope, places: Places, arrival: Arrival, due: float
) -> Filing:
    """`due` is when to stop waiting for its other packets."""
    if not (known := streams.streams_of(db, node_id, envelope.epoch)):
        streams.learn_epoch(db, node_id, envelope.epoch)
        known = streams.streams_of(db, node_id, envelope.epoch)
    numbered_alike = [streams.filed_under(db, each, envelope.sequence) for each in known]
    for held in numbered_alike:
        if held is None or held.kind != envelope.kind:
            continue
        added = [packet for packet in places if packet not in held.packets]
        if not added or is_measured_again(held, envelope.clock, list(places)):
            _stop_awaiting(db, held.stream_id, envelope)
            return Filing("duplicate", held.node_id, held.stream_id, [])
        if _are_one_frame(held, places):
            writing.add_packets(db, held, added, due)
            return Filing("merged", held.node_id, held.stream_id, added)
    good = dataclasses.replace(envelope, packets=list(places))
    stream_id = _stream_for(db, known, numbered_alike, good)
    # A frame that will not be sent again is kept even so, as what it needs may yet come.
    if (
        envelope.confirm
        and not arrival.carried
        and KINDS[envelope.kind].cannot_solve(db, stream_id, good)
    ):
        return Filing("lacking", node_id, None, [])
    stream_id = stream_id or streams.add_stream(db, node_id, envelope.epoch)
    _add(db, stream_id, envelope, places, arrival, due)
    return Filing("stored", streams.owner_of(db, stream_id), stream_id, list(places))


def is_measured_again(held: Filed, clock: float, packets: list[bytes]) -> bool:
    """Whether `packets`, which have its number, are of the same capture as `held`."""
    is_same_moment = abs(held.clock - clock) < _CLOCK_STEP
    return is_same_moment and KINDS[held.kind].measured_again(held.packets, packets)


def _stream_for(
    db: Connection, known: list[int], numbered_alike: list[Filed | None], envelope: Envelope
) -> int | None:
    """Among the copies of one state: the newest that this frame carries on, or else the newest.

    None if another frame has its number there: the state was restored from a copy, or cloned.
    """
    free = [each for each, held in zip(known, numbered_alike, strict=True) if held is None]
    free = [each for each in free if not KINDS[envelope.kind].clashes(db, each, envelope)]
    carried_on = (
        each for each in free if streams.newest_sequence(db, each) == envelope.sequence - 1
    )
    return next(carried_on, known[0] if known and known[0] in free else None)


def _add(
    db: Connection, stream_id: int, envelope: Envelope, places: Places, arrival: Arrival, due: float
) -> None:
    node_id, kind = streams.owner_of(db, stream_id), KINDS[envelope.kind]
    before = streams.frame_before(db, stream_id, envelope.sequence)
    earlier = Earlier(before["captured"], before["clock"]) if before else None
    captured, timing = arrival.carried or capture_time(envelope, arrival.received, earlier)
    if first := _first_sending(db, node_id, envelope, list(places)):
        repeats.learn_fingerprint(db, first.id, envelope.fingerprint)
        if first.timing == "guess" != timing:
            redate(db, first.id, captured, timing)
        else:
            captured, timing = first.captured, first.timing
    last_stream = streams.last_to_send(db, node_id, envelope.kind)
    frame = writing.NewFrame(
        *(node_id, stream_id, envelope.sequence, envelope.kind, captured, timing),
        clock=envelope.clock,
        received=arrival.received,
        packets=len({place.index for place in places.values()}),
        expected=next(iter(places.values())).count,
        awaits=_awaited(db, stream_id, envelope),
        due=due,
        era=eras.present(db).id,
        carried=bool(arrival.carried),
        unjudged=kind.judged and not first,
        fingerprint=envelope.fingerprint,
        repeats=first.id if first else None,
    )
    writing.add_frame(db, frame, list(places))
    _stop_awaiting(db, stream_id, envelope)
    if last_stream and last_stream != stream_id and not arrival.carried:
        writing.stop_awaiting_others(db, node_id, stream_id)
        if before and not first and twins.note_turn(db, stream_id, last_stream, arrival.received):
            _keep_apart(db, node_id, max(stream_id, last_stream))


def _first_sending(
    db: Connection, node_id: int, envelope: Envelope, packets: list[bytes]
) -> Filed | None:
    """The stored frame of the same capture, by its fingerprint or else by its time and likeness."""
    if found := repeats.with_fingerprint(db, node_id, envelope.fingerprint):
        return found
    likeness = KINDS[envelope.kind].likeness
    for held in repeats.taken_at(db, node_id, envelope.clock, envelope.fingerprint):
        if held.kind == envelope.kind and likeness(held.packets) == likeness(packets) is not None:
            return held
    return None


def _keep_apart(db: Connection, node_id: int, stream_id: int) -> None:
    """Both are solved again from where they were blended."""
    twin = twins.add_twin(db, node_id, stream_id)
    moved = frames.frames_of(db, twin)
    for frame in moved:
        KINDS[frame["kind"]].forget(db, frame["id"])
    for kind in {frame["kind"] for frame in moved}:
        queue.requeue(db, twin, kind)
        queue.requeue(db, node_id, kind, min(frame["captured"] for frame in moved))
    log.warning(
        "two nodes send as %s: one is kept as %s", *(node_name(db, n) for n in (node_id, twin))
    )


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
