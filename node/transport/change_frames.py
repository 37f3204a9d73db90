"""Measuring a waiting frame against those that the station has confirmed.

It is done when the frame is sent, not when it is taken, so that after an outage each frame still
builds on the one before it. Nothing here is precious: without it the node starts afresh.
"""

import contextlib
import dataclasses
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from node import changes
from node.changes import Reference
from node.errors import SparsefieldError
from node.packets.planning import split_budget
from node.protocol.envelope import Envelope, lineage_of
from node.support.files import replacing
from node.transport.kept_picture import KeptPicture

log = logging.getLogger(__name__)

FOLDER = "references"
_SENT, _CONFIRMED, _DRAFT = ".sent", ".confirmed", ".partial"
_LENGTH_BYTES = 4


class _Measured(NamedTuple):
    envelope: Envelope
    reference: Reference

    def to_bytes(self) -> bytes:
        envelope = self.envelope.to_bytes()
        return len(envelope).to_bytes(_LENGTH_BYTES) + envelope + self.reference.to_bytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "_Measured":
        end = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES])
        return cls(Envelope.from_bytes(data[_LENGTH_BYTES:end]), Reference.from_bytes(data[end:]))


class ChangeFrames:
    """A file for each frame that is on its way, and for each that later ones may refer to."""

    def __init__(self, state: Path, epoch: int) -> None:
        self._folder = state / FOLDER
        self._pool = changes.Pool(self._read(_SENT, epoch), self._read(_CONFIRMED, epoch))

    def is_on_its_way(self, sequence: int) -> bool:
        return sequence in self._pool.sent

    def measure(self, envelope: Envelope, picture: bytes | None, in_one: int = 0) -> Envelope:
        """`envelope` with a change frame's packets: the same each time, until it is answered.

        With `in_one`, it is one packet of at most so many bytes.
        Raises `SparsefieldError` or `OSError` if they cannot be made, or cannot be kept.
        """
        sequence = envelope.sequence
        if sequence not in self._pool.sent:
            kept = KeptPicture.from_bytes(picture or b"")
            confirmed = self._pool.confirmed
            references = {number: each.reference for number, each in confirmed.items()}
            count, length = (1, in_one) if in_one else split_budget(kept.budget, kept.packet)
            packets, reference = changes.encode(
                kept.picture, sequence, references, count, length, kept.crop
            )
            named = sorted(changes.named_by(packets, sequence))
            lineage = lineage_of(confirmed[number].envelope.packets for number in named)
            sent = dataclasses.replace(envelope, packets=packets, lineage=lineage)
            self._folder.mkdir(exist_ok=True)
            with replacing(self._path(sequence, _SENT), draft_name=_DRAFT) as draft:
                draft.write_bytes(_Measured(sent, reference).to_bytes())
            with self._deleting_dropped():
                self._pool.add(sequence, _Measured(sent, reference))
        sent = self._pool.sent[sequence].envelope
        return dataclasses.replace(envelope, packets=sent.packets, lineage=sent.lineage)

    def packets_of(self, sequence: int) -> list[bytes]:
        """Of a frame that is on its way."""
        return self._pool.sent[sequence].envelope.packets

    def confirm(self, sequence: int) -> None:
        """Later frames may now refer to it."""
        with self._deleting_dropped():
            self._pool.confirm(sequence)
            self._path(sequence, _SENT).replace(self._path(sequence, _CONFIRMED))

    def forget(self, sequence: int) -> None:
        """A frame that nothing is to refer to."""
        with self._deleting_dropped():
            self._pool.sent.pop(sequence, None)

    def forget_before(self, sequence: int) -> None:
        for number in [number for number in self._pool.sent if number < sequence]:
            self.forget(number)

    def start_afresh(self) -> None:
        self._pool = changes.Pool()
        for path in self._folder.glob("*"):
            path.unlink()

    @contextlib.contextmanager
    def _deleting_dropped(self) -> Iterator[None]:
        """Deletes the files of the frames that leave the pool meanwhile."""
        before = {*self._pool.sent, *self._pool.confirmed}
        yield
        for sequence in before - {*self._pool.sent, *self._pool.confirmed}:
            for ending in (_SENT, _CONFIRMED):
                self._path(sequence, ending).unlink(missing_ok=True)

    def _path(self, sequence: int, ending: str) -> Path:
        return self._folder / f"{sequence}{ending}"

    def _read(self, ending: str, epoch: int) -> dict[int, _Measured]:
        found = {}
        for path in self._folder.glob(f"*{ending}"):
            try:
                measured = _Measured.from_bytes(path.read_bytes())
                if measured.envelope.epoch == epoch:
                    found[measured.envelope.sequence] = measured
                    continue
            except (SparsefieldError, OSError) as error:
                log.warning("%s is passed over: %s", path, error)
            path.unlink()
        return found
