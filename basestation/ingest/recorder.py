"""Admitting arrivals to the store, or setting them aside. The caller holds the transaction."""

import collections
import dataclasses
import logging
from sqlite3 import Connection

from basestation.ingest.arrivals import Arrival, Unreadable
from basestation.ingest.filing import Filing, same_frame
from basestation.ingest.limits import Limits
from basestation.kinds import KINDS
from basestation.kinds.base import Place
from basestation.store.rosters import name_region, save_roster
from node.errors import PacketError
from node.protocol.envelope import Envelope
from node.protocol.heartbeat import Heartbeat
from node.protocol.radio_notes import RegionNames
from node.support.service import SparingLog

log = logging.getLogger(__name__)

KEPT_REJECTS = 10_000
_KEPT_REJECT_BYTES = 65_535


@dataclasses.dataclass
class Tally:
    outcomes: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)
    to_solve: set[tuple[int, int]] = dataclasses.field(default_factory=set)
    """Node and kind."""


class Recorder:
    def __init__(self, db: Connection, limits: Limits) -> None:
        self._db = db
        self._limits = limits
        self._filing = Filing(db, limits.partial_seconds)
        self._sparing = SparingLog(log)

    def record(self, arrival: Arrival, tally: Tally) -> bool:
        """Returns whether the arrival is dealt with for good, and so may be confirmed."""
        content = arrival.content
        if isinstance(content, Unreadable):
            self.set_aside(arrival, content.reason, content.data, tally)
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
        outcome = self._filing.store(node_id, arrival, content, places)
        tally.outcomes[outcome] += 1
        if outcome != "duplicate":
            tally.to_solve.add((node_id, content.kind))
        return True

    def set_aside(self, arrival: Arrival, reason: str, data: bytes, tally: Tally) -> None:
        tally.outcomes["rejected"] += 1
        self._sparing.warn("reject", f"set aside a packet from {arrival.node}: {reason}")
        row = (arrival.node, arrival.received, reason, data[:_KEPT_REJECT_BYTES])
        last = self._db.execute("INSERT INTO rejects VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
        self._db.execute("DELETE FROM rejects WHERE id <= ? - ?", (last, KEPT_REJECTS))

    def _note(self, node_id: int, arrival: Arrival, note: Heartbeat | RegionNames) -> None:
        if isinstance(note, Heartbeat):
            text = note.to_bytes().decode()
            self._db.execute("UPDATE nodes SET heartbeat = ? WHERE id = ?", (text, node_id))
            save_roster(self._db, node_id, note.regions or ())
        else:
            for place, name in enumerate(note.names, note.first):
                name_region(self._db, node_id, note.roster, place, name)
        if arrival.airtime is not None:
            self._filing.count_traffic(node_id, arrival, [], expected=0)

    def _check(self, arrival: Arrival, envelope: Envelope, tally: Tally) -> dict[bytes, Place]:
        """The good packets. The others are set aside."""
        if envelope.kind not in KINDS or not envelope.packets:
            reason = f"its kind, {envelope.kind}, is unknown" if envelope.packets else "it is empty"
            self.set_aside(arrival, reason, envelope.to_bytes(), tally)
            return {}
        places: dict[bytes, Place] = {}
        for packet in dict.fromkeys(envelope.packets):
            try:
                place = KINDS[envelope.kind].check(packet)
                if not same_frame(place, next(iter(places.values()), place)):
                    raise PacketError("it is of another frame than the packets beside it")
                places[packet] = place
            except PacketError as error:
                self.set_aside(arrival, f"frame {envelope.sequence}: {error}", packet, tally)
        return places

    def _admit(self, arrival: Arrival, tally: Tally) -> int | None:
        values = (arrival.received, arrival.node)
        rows = self._db.execute(
            "UPDATE nodes SET last_seen = iif(?3, ?1, last_seen) WHERE name = ?2 RETURNING id",
            (*values, arrival.over_link),
        ).fetchall()
        if rows:
            return rows[0]["id"]
        if arrival.known_only:
            tally.outcomes["passed_over"] += 1
            return None
        if self._db.execute("SELECT count(*) FROM nodes").fetchone()[0] >= self._limits.nodes:
            tally.outcomes["put_off"] += 1
            limit = self._limits.nodes
            self._sparing.warn("nodes", f"{arrival.node} is turned away: limits.nodes is {limit}")
            return None
        log.info("new node %s", arrival.node)
        query = "INSERT INTO nodes (last_seen, name) VALUES (?, ?)"
        return self._db.execute(query, values).lastrowid
