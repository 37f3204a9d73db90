"""Admitting arrivals to the store, or setting them aside. The caller holds the transaction."""

import collections
import dataclasses
import logging
from sqlite3 import Connection

from basestation.ingest.arrivals import Arrival, FrameShard, Unreadable
from basestation.ingest.filing import Filing, Places, file_frame
from basestation.ingest.limits import Limits
from basestation.ingest.timing import agrees
from basestation.kinds import KINDS
from basestation.kinds.pictures.changes.shards import add_shard
from basestation.kinds.pictures.orders.answering import record_reply
from basestation.store import eras, nodes, streams, traffic, twins
from basestation.store.layouts import save_layout
from basestation.store.rejects import add_reject
from basestation.store.rosters import name_region, save_roster
from node.crop.layout import DatedLayout
from node.errors import PacketError
from node.protocol.envelope import Envelope
from node.protocol.heartbeat import Heartbeat
from node.protocol.radio_notes import RegionNames
from node.protocol.replies import Reply
from node.support.clock import SET_SINCE
from node.support.service import SparingLog

log = logging.getLogger(__name__)

_LONGEST_GAP = 1_000_000


@dataclasses.dataclass
class Tally:
    outcomes: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)
    to_solve: set[tuple[int, int]] = dataclasses.field(default_factory=set)
    """Node and kind."""
    lacking: set[Arrival] = dataclasses.field(default_factory=set)
    """Frames that were not stored, as the store lacks what they refer to."""


class Recorder:
    def __init__(self, db: Connection, limits: Limits) -> None:
        self._db = db
        self._limits = limits
        self._sparing = SparingLog(log)

    def record(self, arrival: Arrival, tally: Tally) -> bool:
        """Returns whether the arrival is dealt with for good, and so may be confirmed."""
        content = arrival.content
        if isinstance(content, Unreadable):
            self.set_aside(arrival, content.reason, content.data, tally)
            return True
        if isinstance(content, FrameShard):
            if (node_id := self._admit(arrival, tally)) is not None:
                self._add_shard(node_id, arrival, content, tally)
            return True
        if not isinstance(content, Envelope):
            if (node_id := self._admit(arrival, tally)) is not None:
                self._note(node_id, arrival, content)
                tally.outcomes["heartbeat"] += 1
            return True
        places = self._check(arrival, content, tally)
        if not places:
            return True
        if (node_id := self._admit(arrival, tally)) is None:
            if arrival.is_one_way:
                self.set_aside(arrival, "limits.nodes is reached", content.to_bytes(), tally)
            return arrival.is_one_way
        if arrival.locate:
            content = arrival.locate(self._db, node_id, content)
        due = arrival.received + (arrival.wait_seconds or self._limits.partial_seconds)
        filing = file_frame(self._db, node_id, content, places, arrival, due)
        tally.outcomes[filing.outcome] += 1
        if not arrival.carried:
            self._compare_clocks(arrival, content)
            if filing.node_id != node_id:
                nodes.mark_heard(self._db, filing.node_id, arrival.received, self._era())
        if filing.outcome == "lacking":
            tally.lacking.add(arrival)
            self._sparing.warn(
                "lacking", f"{arrival.node} is asked to start its change frames afresh"
            )
            return False
        if filing.added:
            tally.to_solve.add((filing.node_id, content.kind))
            self._count_traffic(filing.node_id, arrival, content, places, filing)
        return True

    def set_aside(self, arrival: Arrival, reason: str, data: bytes, tally: Tally) -> None:
        tally.outcomes["rejected"] += 1
        self._sparing.warn("reject", f"set aside a packet from {arrival.node}: {reason}")
        add_reject(self._db, arrival.node, arrival.received, reason, data)

    def _note(self, node_id: int, arrival: Arrival, note: Heartbeat | RegionNames | Reply) -> None:
        if isinstance(note, Heartbeat):
            nodes.save_heartbeat(self._db, node_id, dataclasses.replace(note, layouts=None))
            for each in twins.family(self._db, node_id):
                for names in note.rosters:
                    save_roster(self._db, each, names)
                for table in note.layouts or ():
                    save_layout(self._db, each, DatedLayout.from_table(table))
        elif isinstance(note, RegionNames):
            for place, name in enumerate(note.names, note.first):
                name_region(self._db, node_id, note.roster, place, name)
        else:
            record_reply(self._db, node_id, note)
        if arrival.airtime is not None:
            traffic.add(self._db, node_id, arrival.received, [], arrival.lost or 0, arrival.airtime)

    def _add_shard(self, node_id: int, arrival: Arrival, part: FrameShard, tally: Tally) -> None:
        db, frame, lost = self._db, part.frame, arrival.lost or 0
        frame = arrival.locate(db, node_id, frame) if arrival.locate else frame
        traffic.add(db, node_id, arrival.received, [part.shard.data], 1 + lost, arrival.airtime)
        try:
            whole = add_shard(db, node_id, part.shard, frame, arrival.received)
        except PacketError as error:
            self.set_aside(arrival, f"frame {frame.sequence}: {error}", part.shard.data, tally)
            return
        if whole and (places := self._check(arrival, whole, tally)):
            filing = file_frame(db, node_id, whole, places, arrival, arrival.received)
            tally.outcomes[filing.outcome] += 1
            tally.to_solve.add((filing.node_id, whole.kind))

    def _era(self) -> int:
        return eras.present(self._db).id

    def _compare_clocks(self, arrival: Arrival, envelope: Envelope) -> None:
        by_age = arrival.received - (envelope.age or 0)
        if envelope.clock >= SET_SINCE and agrees(envelope.clock, by_age):
            eras.prove(self._db, self._era())
        elif envelope.synced and envelope.confirm and envelope.age is not None:
            self._sparing.warn(
                "clock",
                f"{arrival.node} has a synchronised clock, and its times are used,"
                f" but the station's differs by {by_age - envelope.clock:+.0f} s: check both",
            )

    def _count_traffic(
        self, node_id: int, arrival: Arrival, envelope: Envelope, places: Places, filing: Filing
    ) -> None:
        if arrival.carried:
            return
        # What the node is to send again is only late, not lost.
        if arrival.lost is not None or not arrival.is_one_way:
            expected = len(filing.added) + (arrival.lost or 0)
        elif filing.outcome == "stored" and filing.stream_id:
            frames = streams.advance_to(self._db, filing.stream_id, envelope.sequence)
            expected = next(iter(places.values())).count * min(frames, _LONGEST_GAP)
        else:
            expected = 0
        traffic.add(self._db, node_id, arrival.received, filing.added, expected, arrival.airtime)

    def _check(self, arrival: Arrival, envelope: Envelope, tally: Tally) -> Places:
        """The good packets. The others are set aside."""
        if envelope.kind not in KINDS or not envelope.packets:
            reason = f"its kind, {envelope.kind}, is unknown" if envelope.packets else "it is empty"
            self.set_aside(arrival, reason, envelope.to_bytes(), tally)
            return {}
        places: Places = {}
        for packet in dict.fromkeys(envelope.packets):
            try:
                place = KINDS[envelope.kind].check(packet)
                if not place.is_with(next(iter(places.values()), place)):
                    raise PacketError("it is of another frame than the packets beside it")
                places[packet] = place
            except PacketError as error:
                self.set_aside(arrival, f"frame {envelope.sequence}: {error}", packet, tally)
        return places

    def _admit(self, arrival: Arrival, tally: Tally) -> int | None:
        if (node_id := nodes.find_node(self._db, arrival.node)) is not None:
            if not arrival.carried:
                nodes.mark_heard(self._db, node_id, arrival.received, self._era())
            return node_id
        if arrival.known_only:
            tally.outcomes["passed_over"] += 1
            return None
        if nodes.node_count(self._db) >= self._limits.nodes:
            tally.outcomes["put_off"] += 1
            limit = self._limits.nodes
            self._sparing.warn("nodes", f"{arrival.node} is turned away: limits.nodes is {limit}")
            return None
        log.info("new node %s", arrival.node)
        return nodes.add_node(self._db, arrival.node, arrival.received, self._era())
