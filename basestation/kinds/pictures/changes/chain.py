"""One stream's change frames, each decoded after those that it refers to."""

import collections
import itertools
import logging
from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

from basestation.kinds.pictures.changes import table
from basestation.kinds.pictures.changes.table import BLOCK
from basestation.store.frames import Frame
from node import changes
from node.changes import Reference, WrongReferenceError
from node.errors import SparsefieldError

log = logging.getLogger(__name__)


class Chain:
    """For one turn of a worker. Only `save` writes to the store."""

    def __init__(self, db: Connection, stream_id: int) -> None:
        self._db, self._stream_id = db, stream_id
        self._known: dict[int, Reference] = {}
        self._unsaved: set[int] = set()
        self._pins: dict[int, int] = {}
        self._newest_named = self._last = -1

    def references(self, frame: Frame) -> dict[int, Reference]:
        """Those that a frame names. Any that is not stored is decoded from its packets."""
        missing = dict(self._undecoded(frame))
        named = changes.named_by(frame.packets, frame.sequence)
        needs = {number: changes.named_by(earlier, number) for number, earlier in missing.items()}
        uses = collections.Counter(itertools.chain(named, *needs.values()))
        for number, earlier in sorted(missing.items()):
            self.add(number, earlier, changes.decode(earlier, number, self._known).reference)
            uses.subtract(needs[number])
            # So that a long way back takes no more memory than a short one.
            for old in [old for old in self._known if not (uses[old] or self._is_kept(old))]:
                del self._known[old]
        return {number: self._known[number] for number in named}

    def lacks_more_than(self, count: int, frame: Frame) -> bool:
        """Whether so many frames would have to be decoded before this one."""
        return any(itertools.islice(self._undecoded(frame), count, None))

    def add(self, sequence: int, packets: list[bytes], reference: Reference) -> None:
        """Take in a frame that has been decoded."""
        self._known[sequence] = reference
        self._unsaved.add(sequence)
        self._last = max(self._last, sequence)
        for number in changes.named_by(packets, sequence):
            self._newest_named = max(self._newest_named, number)
            if number // BLOCK < sequence // BLOCK:
                self._pins[number] = max(sequence, self._pins.get(number, 0))

    def prepare(self) -> "Saving":
        """Packs the references, which is too slow to do while the store is locked."""
        wanted = [number for number in self._unsaved & self._known.keys() if self._is_kept(number)]
        packed = {number: self._known[number].to_bytes() for number in wanted}
        stale = [n for n in table.unpinned(self._db, self._stream_id) if not self._is_kept(n)]
        return Saving(self._stream_id, packed, self._pins, stale)

    def _undecoded(self, frame: Frame) -> Iterator[tuple[int, list[bytes]]]:
        """The number and packets of each frame that has to be decoded before this one."""
        wanted, seen = changes.named_by(frame.packets, frame.sequence), set()
        while wanted:
            if (number := wanted.pop()) in seen or self._load(number):
                continue
            if not (packets := table.packets_of(self._db, self._stream_id, number)):
                raise WrongReferenceError(f"it depends on frame {number}, which is not here")
            seen.add(number)
            yield number, packets
            wanted += changes.named_by(packets, number)

    def _is_kept(self, number: int) -> bool:
        return number in self._pins or changes.is_still_needed(
            number, self._newest_named, self._last
        )

    def _load(self, number: int) -> bool:
        if number not in self._known:
            if (data := table.read_reference(self._db, self._stream_id, number)) is None:
                return False
            try:
                self._known[number] = Reference.from_bytes(data)
            except SparsefieldError as error:
                log.warning("frame %d is decoded again: %s", number, error)
                return False
        return True


class Saving(NamedTuple):
    stream_id: int
    references: dict[int, bytes]
    pins: dict[int, int]
    stale: list[int]

    def save(self, db: Connection) -> None:
        for sequence, reference in self.references.items():
            table.save_reference(db, self.stream_id, sequence, reference)
        for sequence, named_by in self.pins.items():
            table.pin(db, self.stream_id, sequence, named_by)
        table.drop_references(db, self.stream_id, self.stale)
        table.drop_earlier_streams(db, self.stream_id)
