"""Reading an SQLite file page by page, where SQLite itself gives up. See sqlite.org/fileformat."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

_MAGIC = b"SQLite format 3\0"
_DEFAULT_PAGE_BYTES = 4096
_INDEX_BRANCH, _TABLE_BRANCH, _INDEX_LEAF, _TABLE_LEAF = 2, 5, 10, 13
_FIXED_BYTES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0)  # by a value's type
_JOURNAL_HEAD, _FRAME_HEAD = 32, struct.Struct(">II8sII")


class Row(NamedTuple):
    rowid: int | None
    """None in an index, and in a table without rowids."""
    values: list[Any]


class Journal(NamedTuple):
    pages: dict[int, bytes]
    """The latest sound copy of each page."""
    is_broken: bool
    """Whether commits follow a damaged stretch. SQLite would drop them without a word."""


def journal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


def read_journal(path: Path, page_bytes: int = _DEFAULT_PAGE_BYTES) -> Journal:
    """Of the database at `path`."""
    data = journal_of(path).read_bytes() if journal_of(path).exists() else b""
    step = _FRAME_HEAD.size + page_bytes
    starts = range(_JOURNAL_HEAD, len(data) - step + 1, step)
    heads = [_FRAME_HEAD.unpack_from(data, start) for start in starts]
    # Frames from before the journal was last begun afresh have another salt.
    salt = next(filter(any, [data[16:24], *(head[2] for head in heads)]), None)
    order = ">" if data[3:4] == b"\x83" else "<"
    sums = tuple(int.from_bytes(data[at : at + 4]) for at in (24, 28))
    committed: dict[int, bytes] = {}
    pending: dict[int, bytes] = {}
    has_gap, is_broken = not any(data[:4]), False
    for start, (number, commits, own_salt, *own_sums) in zip(starts, heads, strict=True):
        page = data[start + _FRAME_HEAD.size : start + step]
        # A frame's checksum goes on from the one before, which may itself have been lost.
        if own_salt == salt and (
            not any(sums) or _checksum(data[start : start + 8] + page, order, *sums) == own_sums
        ):
            pending[number] = page
            if commits:
                committed |= pending
                is_broken = has_gap
        else:
            has_gap = True
        sums = tuple(own_sums)
    return Journal(committed, is_broken)


def _checksum(data: bytes, order: str, first: int, second: int) -> list[int]:
    for one, other in struct.iter_unpack(f"{order}II", data):
        first = (first + one + second) & 0xFFFFFFFF
        second = (second + other + first) & 0xFFFFFFFF
    return [first, second]


class Pages:
    """A database with its journal laid over it. Pages count from 1."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        head = file.read(18)
        declared = int.from_bytes(head[16:]) if head.startswith(_MAGIC) else 0
        self._size = declared if declared >= 512 else _DEFAULT_PAGE_BYTES
        self._file, self.journal = file, read_journal(path, self._size)
        self.count = max([path.stat().st_size // self._size, *self.journal.pages])

    def free(self) -> set[int]:
        """Those that may hold rows that have been deleted."""
        found: set[int] = set()
        trunk = int.from_bytes(self._page(1)[32:36])
        while 0 < trunk <= self.count and trunk not in found:
            following, count, *leaves = struct.unpack(f">{self._size // 4}I", self._page(trunk))
            found |= {trunk, *leaves[:count]}
            trunk = following
        return found

    def tree(self, root: int) -> set[int]:
        """What can still be reached from a table's or an index's first page."""
        found, waiting = set(), [root]
        while waiting:
            if (number := waiting.pop()) not in found and 0 < number <= self.count:
                found.add(number)
                waiting += self.children(number)
        return found

    def children(self, number: int) -> list[int]:
        page, start, cells = self._cells(number)
        if page[start] not in (_INDEX_BRANCH, _TABLE_BRANCH):
            return []
        return [int.from_bytes(page[at : at + 4]) for at in (*cells, start + 8)]

    def rows(self, number: int) -> Iterator[Row]:
        """Those of one page that can be read."""
        page, start, cells = self._cells(number)
        for at in cells if page[start] != _TABLE_BRANCH else ():
            try:
                yield self._row(page, page[start], at)
            except (IndexError, ValueError, struct.error):
                continue

    def _page(self, number: int) -> bytes:
        if number in self.journal.pages:
            return self.journal.pages[number]
        self._file.seek((number - 1) * self._size)
        return self._file.read(self._size).ljust(self._size, b"\0")

    def _cells(self, number: int) -> tuple[bytes, int, list[int]]:
        """The page, where its header starts, and where each of its cells does."""
        page, start = self._page(number), 100 if number == 1 else 0
        head = {_INDEX_BRANCH: 12, _TABLE_BRANCH: 12, _INDEX_LEAF: 8, _TABLE_LEAF: 8}
        if page[start] not in head:
            return page, start, []
        first = start + head[page[start]]
        places = range(first, self._size, 2)[: int.from_bytes(page[start + 3 : start + 5])]
        return page, start, [int.from_bytes(page[at : at + 2]) for at in places]

    def _row(self, page: bytes, kind: int, at: int) -> Row:
        length, at = _varint(page, at + 4 * (kind == _INDEX_BRANCH))
        rowid, at = _varint(page, at) if kind == _TABLE_LEAF else (None, at)
        if length > self.count * self._size:
            raise ValueError("a row is longer than its file")
        most = self._size - 35 if kind == _TABLE_LEAF else (self._size - 12) * 64 // 255 - 23
        here = length
        if length > most:
            least = (self._size - 12) * 32 // 255 - 23
            here = least + (length - least) % (self._size - 4)
            here = here if here <= most else least
        record = bytearray(page[at : at + here])
        following = int.from_bytes(page[at + here : at + here + 4])
        while len(record) < length:
            if not 0 < following <= self.count:
                raise ValueError("the rest of a row is lost")
            more = self._page(following)
            following = int.from_bytes(more[:4])
            record += more[4:]
        return Row(rowid, _values(bytes(record[:length])))


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for place in range(at, at + 8):
        value = value << 7 | data[place] & 127
        if data[place] < 128:
            return value, place + 1
    return int.from_bytes((value << 8 | data[at + 8]).to_bytes(8), signed=True), at + 9


def _values(record: bytes) -> list[Any]:
    values: list[Any] = []
    body, at = _varint(record, 0)
    end = body
    while at < body:
        code, at = _varint(record, at)
        start, end = end, end + (_FIXED_BYTES[code] if code < 12 else (code - 12) // 2)
        data = record[start:end]
        if code >= 12:
            values.append(data.decode() if code % 2 else data)
        elif code == 7:
            values.append(struct.unpack(">d", data)[0])
        else:
            values.append({0: None, 8: 0, 9: 1}.get(code, int.from_bytes(data, signed=True)))
    if end != len(record):
        raise ValueError("a row's values do not fill it")
    return values
