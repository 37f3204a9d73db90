"""Adding the frames and packets of a card that the station lacks."""

import collections
import logging
import time
from sqlite3 import Connection

from basestation.admin.importing.dating import Dated, date_frames
from basestation.admin.importing.reader import Card, CardFrame
from basestation.config import Config
from basestation.ingest.arrivals import Arrival
from basestation.ingest.recorder import Recorder, Tally
from basestation.kinds.pictures.crop.readings import date_readings
from basestation.kinds.pictures.table import made_by
from basestation.store import queue, streams
from basestation.store.database import transaction
from basestation.store.nodes import find_node, node_id
from basestation.store.room import check_room
from basestation.store.rosters import save_roster
from basestation.store.streams import Filed
from basestation.store.writing import date_frame
from node.errors import PacketError, SparsefieldError
from node.packet import parse
from node.protocol.envelope import PICTURE, Envelope

log = logging.getLogger(__name__)

# A running station gets its turn between batches: SQLite retries a locked store every 0.1 s.
_BATCH, _PAUSE_SECONDS = 256, 0.12


def find_frame(db: Connection, node: str, frame: CardFrame, packets: list[bytes]) -> Filed | None:
    """The station's copy."""
    if (id_ := find_node(db, node)) is None:
        return None
    return streams.find_copy(db, id_, frame.epoch, frame.sequence, packets)


class Filling:
    def __init__(self, db: Connection, config: Config, card: Card, node: str) -> None:
        self._db, self._card, self._node = db, card, node
        self._recorder = Recorder(db, config.station.limits)
        self._data = config.data
        self._now = time.time()
        self._gains_from_order = False
        self.counts: collections.Counter[str] = collections.Counter()
        """Frames that were known, filled, completed or damaged; and guessed or redated."""

    def fill(self, frames: list[CardFrame]) -> None:
        rows, lacking = self._compare(frames)
        stored = {at: dated for at, (_, dated) in rows.items()}
        times = date_frames([frame.moment for frame in frames], stored, self._now)
        for first in range(0, len(lacking), _BATCH):
            time.sleep(_PAUSE_SECONDS if first else 0)
            check_room(self._data)
            with transaction(self._db):
                for at in lacking[first : first + _BATCH]:
                    self._add(frames[at], times[at])
        with transaction(self._db):
            # The card may know a time that the station could only guess.
            for at, (frame_id, dated) in rows.items():
                if dated != times[at]:
                    self._date(frame_id, frames[at], times[at])
                    self.counts["redated"] += 1
            id_ = node_id(self._db, self._node)
            for names in {frame.setup.regions for frame in frames}:
                save_roster(self._db, id_, names)
            # A late frame is decoded alone; in its turn it gains from the memory of the scene.
            if self._gains_from_order and (made_by(self._db, id_) or ("auto",))[0] == "auto":
                queue.requeue(self._db, id_, PICTURE)

    def _compare(self, frames: list[CardFrame]) -> tuple[dict[int, tuple[int, Dated]], list[int]]:
        """By place in `frames`: the id and time of those stored, and those that lack packets."""
        stored, lacking = {}, []
        for at, frame in enumerate(frames):
            try:
                packets = self._card.packets(frame)
                row = find_frame(self._db, self._node, frame, packets)
                if row:
                    stored[at] = row.id, Dated(row.captured, row.timing)
                if row and set(packets) <= set(row.packets):
                    self.counts["known"] += 1
                    continue
                if len({parse(packet).frame_key for packet in packets}) != 1:
                    raise PacketError("its packets are not of one frame")
                lacking.append(at)
            except PacketError as error:
                log.warning("%s: frame %d: %s", self._card.folder, frame.sequence, error)
                self.counts["damaged"] += 1
        return stored, lacking

    def _add(self, frame: CardFrame, dated: Dated) -> None:
        packets, tally = self._card.packets(frame), Tally()
        envelope = Envelope(PICTURE, frame.epoch, frame.sequence, packets)
        arrival = Arrival(self._node, envelope, self._now, 0, lambda _: None, over_link=False)
        if not self._recorder.record(arrival, tally):
            raise SparsefieldError(f"{self._node} cannot be added: limits.nodes is reached")
        self._gains_from_order |= parse(packets[0]).way.builds_on_earlier
        row = find_frame(self._db, self._node, frame, packets)
        if not (row and tally.outcomes["stored"]):
            self.counts["completed" if tally.outcomes["merged"] else "known"] += 1
            return
        self._date(row.id, frame, dated)
        self.counts.update(filled=1, guessed=dated.timing == "guess")
        if streams.frames_in(self._db, row.stream_id, at_most=2) == 1:
            # A new stream comes last, but an old card's must not pass for the node's present one.
            trusted = dated.timing != "guess" or dated.time == frame.moment.clock
            start = dated.time if trusted else None
            streams.slot_in(self._db, node_id(self._db, self._node), row.stream_id, start)

    def _date(self, frame_id: int, frame: CardFrame, dated: Dated) -> None:
        date_frame(self._db, frame_id, *dated, frame.moment.clock)
        date_readings(self._db, frame_id, dated.time)
