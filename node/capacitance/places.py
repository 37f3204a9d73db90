"""How far a logger's file has been read, and finding that place after the file has changed."""

import dataclasses
import hashlib
import json
import math
import operator
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from node.capacitance.streams import CHUNK_BYTES, LineBuffer

MARKED_BYTES = 4096
_TAIL_LINES = 8


@dataclasses.dataclass(frozen=True)
class Place:
    offset: int = 0
    line: int = 0
    header: str = ""
    mark: str = ""
    """Of the bytes before `offset`."""
    tail: tuple[int, ...] = ()
    """A checksum of each of the last rows."""
    stamp: float = math.nan
    step: float = math.nan
    ahead: bool = False
    """The logger's clock has been seen to run ahead."""

    def to_bytes(self) -> bytes:
        return json.dumps(vars(self)).encode()

    @classmethod
    def from_bytes(cls, data: bytes | None) -> "Place":
        values = json.loads(data or b"{}")
        return cls(**values | {"tail": tuple(values.get("tail", ()))})

    def is_in(self, file: BinaryIO) -> bool:
        return not self.offset or mark_of(bytes_before(file, self.offset)) == self.mark


def bytes_before(file: BinaryIO, offset: int) -> bytes:
    return os.pread(file.fileno(), min(offset, MARKED_BYTES), max(0, offset - MARKED_BYTES))


def mark_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def longer_tail(tail: tuple[int, ...], line: bytes) -> tuple[int, ...]:
    return (*tail[1 - _TAIL_LINES :], zlib.crc32(line.strip()))


def lines_of(file: BinaryIO, start: int = 0) -> Iterator[list[bytes]]:
    """In blocks, with their ends. The last may have none."""
    buffer = LineBuffer()
    while data := os.pread(file.fileno(), CHUNK_BYTES, start):
        start += len(data)
        yield buffer.add(data)
    yield [buffer.rest] * bool(buffer.rest)


def end_of_overlap(file: BinaryIO, tail: tuple[int, ...]) -> int:
    """In a rewritten file, how many lines there are up to the last row that was read."""
    recent: tuple[int, ...] = ()
    best = (1, 0)
    lines = (line for block in lines_of(file) for line in block) if tail else ()
    for number, line in enumerate(lines, 1):
        recent = longer_tail(recent, line)
        if recent[-1] == tail[-1]:
            alike = sum(map(operator.eq, reversed(recent), reversed(tail)))
            best = max(best, (alike, number))
    return best[1]


def rotated_copies(path: Path, place: Place) -> list[Path]:
    """The file beside `path` that now has the place, and those rotated after it, oldest first."""
    beside = [p for p in path.parent.iterdir() if p.name.startswith(path.stem) and p != path]
    changed = {each: each.stat().st_mtime_ns for each in beside if each.is_file()}
    ordered = sorted(changed, key=changed.__getitem__)
    for index in reversed(range(len(ordered) if place.tail else 0)):
        with ordered[index].open("rb") as file:
            if place.is_in(file):
                forms = [re.sub(r"\d+", "0", each.name) for each in ordered[index:]]
                return [ordered[index + k] for k, form in enumerate(forms) if form == forms[0]]
    return []
