"""Adding the frames and packets of a card that the station lacks."""

import collections
import logging
import time
from sqlite3 import Connection

from basestation.admin.importing.dating import Dated, date_frames
from basestation.admin.importing.reader import Card, CardFrame
from basestation.config import Config
from basestation.ingest.arrivals import Arrival
from basestation.ingest.filing import is_measured_again
from basestation.ingest.recorder import Recorder, Tally
from basestation.ingest.redating import redate
from basestation.kinds.pictures.table import made_by
from basestation.store import eras, queue, streams
from basestation.store.database import transaction
from basestation.store.nodes import find_node, node_id
from basestation.store.room import check_room
from basestation.store.rosters import save_roster
from basestation.store.streams import Filed
from basestation.store.writing import mark_carried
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
    for held in streams.numbered_alike(db, id_, frame.epoch, frame.sequence):
        if set(held.packets) & set(packets) or is_measured_again(held, frame.moment.clock, packets):
            return held
    return None


class Filling:
    def __init__(self, db: Connection, config: Config, card: Card, node: str) -> None:
        self._db, self._card, self._node = db, card, node
        self._recorder = Recorder(db, config.station.limits)
        self._data = config.data
        self._to_solve_again: set[tuple[int, int]] = set()
        self.counts: collections.Counter[str] = collections.Counter()
        """Frames that were known, filled, completed or damaged; and guessed or redated."""

    def fill(self, frames: list[CardFrame]) -> None:
        rows, lacking = self._compare(frames)
        stored = {at: dated for at, (_, dated) in rows.items()}
        times = date_frames([frame.moment for frame in frames], stored, time.time())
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
                    redate(self._db, frame_id, *times[at])
                    mark_carried(self._db, frame_id, frames[at].moment.clock)
                    self.counts["redated"] += 1
            id_ = node_id(self._db, self._node)
            for names in {frame.setup.regions for frame in frames}:
                save_roster(self._db, id_, names)
            # Only in its turn does a frame gain from the memory of all before it.
            for owner, kind in self._to_solve_again:
                if (made_by(self._db, owner) or ("auto",))[0] == "auto":
                    queue.requeue(self._db, owner, kind)

    def _compare(self, frames: list[CardFrame]) -> tuple[dict[int, tuple[int, Dated]], list[int]]:
        """By place in `frames`: the id and time of those stored, and those that lack packets."""
        stored, lacking = {}, []
        for at, frame in enumerate(frames):
            try:
                packets = self._card.packets(frame)
                row = find_frame(self._db, self._node, frame, packets)
                if row:
                    stored[at] = row.id, Dated(row.captured, row.timing)
                if row and (
                    set(packets) <= set(row.packets) or set(packets).isdisjoint(row.packets)
                ):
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
        envelope = Envelope(PICTURE, frame.epoch, frame.sequence, packets, frame.moment.clock)
        now = eras.tick(self._db).end
        arrival = Arrival(self._node, envelope, now, 0, lambda _: None, carried=dated)
        if not self._recorder.record(arrival, tally):
            raise SparsefieldError(f"{self._node} cannot be added: limits.nodes is reached")
        if parse(packets[0]).way.builds_on_earlier:
            self._to_solve_again |= tally.to_solve
        row = find_frame(self._db, self._node, frame, packets)
        if row and tally.outcomes["stored"] and not row.repeats:
            self.counts.update(filled=1, guessed=dated.timing == "guess")
        else:
            self.counts["completed" if tally.outcomes["merged"] else "known"] += 1
