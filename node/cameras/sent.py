"""Which of a folder's pictures have been sent, whatever has since become of their files."""

import hashlib
import struct
from collections.abc import Iterable
from pathlib import Path

from node.packets.trailer import roster_of
from node.pictures.dates import Taken
from node.protocol.envelope import FINGERPRINT_BYTES
from node.source import Context

_REGION = struct.Struct(">H")


def fingerprint_of(data: bytes, path: Path, taken: Taken) -> bytes:
    """Black pictures can be the same to the byte, so the content alone is not enough."""
    label = (taken.date or path.name).encode(errors="surrogateescape")
    digest = hashlib.sha256(label + b"\0")
    digest.update(data)
    return digest.digest()[:FINGERPRINT_BYTES]


def stamp_of(path: Path) -> bytes:
    """What changes when a file is rewritten."""
    try:
        status = path.stat()
    except OSError:
        return b"unreadable"
    return b"%d %d" % (status.st_size, status.st_mtime_ns)


class Sent:
    """A file's note has its stamp and its fingerprint, so that it is read only when it changes.

    A fingerprint's note has the regions that the picture was sent with.
    """

    def __init__(self, context: Context, regions: Iterable[str]) -> None:
        self._context = context
        self._regions = {(roster_of([name]),) for name in regions}
        # Only a station that gets the fingerprint can add a region to a picture that it has.
        self._adds_regions = context.once and context.is_confirmed

    def has_file(self, path: Path, stamp: bytes) -> bool:
        noted, _, fingerprint = (self._context.recall(str(path)) or b"").partition(b"=")
        return noted == stamp and bool(fingerprint) and self._is_done(fingerprint)

    def has_picture(self, path: Path, stamp: bytes, taken: Taken, fingerprint: bytes) -> bool:
        """If so, the file is noted as holding it."""
        notes = self.notes(path, stamp, fingerprint)
        if self._is_done(fingerprint):
            del notes[_key(fingerprint)]
        elif not self._noted_by_stamp_alone(path, stamp, taken):
            return False
        for key, value in notes.items():
            self._context.remember(key, value)
        return True

    def is_repeat(self, fingerprint: bytes) -> bool:
        return self._regions_of(fingerprint) is not None

    def notes(self, path: Path, stamp: bytes, fingerprint: bytes) -> dict[str, bytes]:
        """To be written with the picture's frame."""
        regions = sorted(self._regions | (self._regions_of(fingerprint) or set()))
        packed = b"".join(_REGION.pack(*region) for region in regions)
        return {_key(fingerprint): packed, str(path): stamp + b"=" + fingerprint}

    def _is_done(self, fingerprint: bytes) -> bool:
        regions = self._regions_of(fingerprint)
        return regions is not None and (self._regions <= regions or not self._adds_regions)

    def _regions_of(self, fingerprint: bytes) -> set[tuple[int]] | None:
        note = self._context.recall(_key(fingerprint))
        return None if note is None else set(_REGION.iter_unpack(note))

    def _noted_by_stamp_alone(self, path: Path, stamp: bytes, taken: Taken) -> bool:
        """As in a state folder of 0.1.0. A dated file of the same size has only been re-synced."""
        note = self._context.recall(str(path))
        if not note or b"=" in note:
            return False
        return note == stamp or (not taken.guessed and note.split()[0] == stamp.split()[0])


def _key(fingerprint: bytes) -> str:
    return f"sent {fingerprint.hex()}"
