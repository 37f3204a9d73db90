"""Following a logger's file while it grows, is rotated or is rewritten."""

import contextlib
import itertools
import logging
import math
import os
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from node.capacitance import places
from node.capacitance.batching import TimedRow
from node.capacitance.dates import order_of
from node.capacitance.places import Place
from node.capacitance.rows import Row, RowParser
from node.capacitance.stamps import Stamps, is_date
from node.capacitance.streams import CHUNK_BYTES, WAIT_SECONDS, LineBuffer
from node.source import Context
from node.support.clock import DAY

log = logging.getLogger(__name__)

_WRITING_SECONDS = 1.0  # A logger finishes what it is writing within this.
_SKEW_SECONDS = 2.0

Rows = Iterator[TimedRow | None]


def place_key(path: Path) -> str:
    return f"capacitance {path.resolve()}"


def date_order_in(file: BinaryIO) -> str | None:
    lines = itertools.chain.from_iterable(places.lines_of(file))
    texts = (line[:100].decode("latin-1") for line in lines if line[:1] not in b"#%")
    return order_of(texts, os.fstat(file.fileno()).st_mtime)


class Follower:
    def __init__(
        self, path: Path, parser: RowParser, date_order: str | None, context: Context
    ) -> None:
        self._path, self._parser, self._context = path, parser, context
        self._key = place_key(path)
        self._place = Place.from_bytes(context.recall(self._key))
        self._file: BinaryIO | None = None
        self._lost_since = math.inf
        self._stamps = parser.stamps = Stamps(date_order, self._find_order)
        self._stamps.last, self._stamps.step = self._place.stamp, self._place.step
        parser.take_header(self._place.header)

    def rows(self) -> Rows:
        if self._place.offset and self._context.once:
            log.info("%s was read before; only what is new will be sent", self._path)
        try:
            while not self._context.stop.is_set():
                yield from self._look()
                if self._context.once and self._lost_since == math.inf:
                    return
                yield None
                self._context.stop.wait(WAIT_SECONDS)
        finally:
            if self._file:
                self._file.close()

    def _look(self) -> Rows:
        """The file stays open, so that its last rows are read wherever it is moved to."""
        if held := bool(self._file and self._place.is_in(self._file)):
            yield from self._new_rows()
        try:
            status = self._path.stat()
            if held and self._file and os.path.samestat(status, os.fstat(self._file.fileno())):
                return
            if not status.st_size and not self._context.once:
                return  # The logger may still be writing to the old one.
            file = self._path.open("rb")
        except FileNotFoundError:
            if self._context.once:
                raise
            return
        with contextlib.ExitStack() as unless_taken:
            unless_taken.enter_context(file)
            if not self._place.is_in(file):
                yield from self._find_place(file, held)
            if self._place.is_in(file):
                unless_taken.pop_all()
                self._hold(file)
                self._lost_since = math.inf
                yield from self._new_rows(finished=self._context.once and _settles(file))

    def _find_place(self, file: BinaryIO, held: bool) -> Rows:
        """Read what the old file still had, and pass over what the new one repeats."""
        copies: list[Path] = []
        with contextlib.suppress(OSError):
            copies = places.rotated_copies(self._path, self._place)
        for index, copy in enumerate(copies):
            self._hold(copy.open("rb"))
            if index:
                self._start_again()
            yield from self._new_rows(finished=True)
        if held and not copies:
            yield from self._new_rows(finished=True)
        repeated = places.end_of_overlap(file, self._place.tail)
        self._lost_since = min(self._lost_since, time.monotonic())
        # A file that is being rewritten may not yet have come to the rows that it repeats.
        if repeated or copies or time.monotonic() > self._lost_since + _WRITING_SECONDS:
            if not (repeated or copies or held):
                self._parser.restart()
            self._start_again()
            self._pass_over(file, repeated)

    def _start_again(self) -> None:
        self._place = replace(self._place, offset=0, line=0)

    def _pass_over(self, file: BinaryIO, count: int) -> None:
        lines = itertools.islice(itertools.chain.from_iterable(places.lines_of(file)), count)
        offset = 0
        for line in lines:
            if offset < CHUNK_BYTES:
                self._parser.take_header(line.decode("utf-8-sig", "replace").strip())
            offset += len(line)
        mark = places.mark_of(places.bytes_before(file, offset))
        self._place = replace(self._place, offset=offset, line=count, mark=mark)

    def _hold(self, file: BinaryIO) -> None:
        if self._file:
            self._file.close()
        self._file = file

    def _find_order(self) -> str | None:
        return date_order_in(self._file) if self._file else None

    def _new_rows(self, finished: bool = False) -> Rows:
        """With `finished`, the last line counts even if it has no end."""
        assert self._file
        file, parser, buffer, dating = self._file, self._parser, LineBuffer(), None
        status, position = os.fstat(file.fileno()), self._place.offset
        parser.line, before = self._place.line, places.bytes_before(file, position)
        while position < status.st_size and not self._context.stop.is_set():
            data = os.pread(file.fileno(), min(CHUNK_BYTES, status.st_size - position), position)
            if not data or not self._place.is_in(file):
                return
            position += len(data)
            lines = buffer.add(data)
            first, rows = parser.line, parser.parse(lines)
            if finished and position >= status.st_size and parser.looks_whole(buffer.rest):
                lines.append(buffer.rest)
                rows += parser.parse(lines[-1:])
            if rows and dating is None:
                dating = self._dating(rows, position - len(buffer.rest), status)
            by_line = {row.line: row for row in rows}
            for number, line in enumerate(lines, first + 1):
                before = (before + line)[-places.MARKED_BYTES :]
                self._advance(number, line, before, row := by_line.get(number))
                if row and dating:
                    when = row.stamp + dating[is_date(row.stamp)]
                    yield TimedRow(row, when, {self._key: self._place.to_bytes()})

    def _advance(self, number: int, line: bytes, before: bytes, row: Row | None) -> None:
        place = self._place
        stamp = row.stamp if row else math.nan
        self._place = Place(
            place.offset + len(line),
            number,
            self._parser.header,
            places.mark_of(before),
            places.longer_tail(place.tail, line) if row else place.tail,
            *((stamp, stamp - place.stamp) if stamp == stamp else (place.stamp, place.step)),
            place.ahead,
        )

    def _dating(self, rows: list[Row], offset: int, status: os.stat_result) -> tuple[float, float]:
        """What to add to a time since some start, and to a date.

        The last row was written when the file was last changed. A date after that shows a clock
        that is ahead, but only once one lies in the future: copying can change a file's time.
        """
        assert self._file
        near_end = 0 if self._stamps.counts_days else status.st_size - CHUNK_BYTES // 8
        ahead, last = self._parser.copy(), rows[-2:]
        for index, lines in enumerate(places.lines_of(self._file, max(offset, near_end))):
            whole = lines[not index and near_end > offset :]
            last = (last + ahead.parse(whole))[-2:]
        earlier, stamp = last[0].stamp, last[-1].stamp
        written = min(status.st_mtime, time.time())
        if is_date(stamp) and abs(stamp - earlier) > 30 * DAY:
            stamp = min(stamp, earlier)  # One garbled date says nothing of the clock.
        if is_date(stamp) and stamp > time.time() + _SKEW_SECONDS and not self._place.ahead:
            self._place = replace(self._place, ahead=True)
            self._parser.remark(f"its clock is {stamp - written:.0f} s ahead, which is corrected")
        return written - stamp, min(0.0, written - stamp) if self._place.ahead else 0.0


def _settles(file: BinaryIO) -> bool:
    """Whether the file has no unfinished line, or else stays as it is for a moment."""
    status = os.fstat(file.fileno())
    if places.bytes_before(file, status.st_size).endswith((b"\n", b"\r")):
        return True
    time.sleep(max(0, min(status.st_mtime - time.time(), 0) + _WRITING_SECONDS))
    return os.fstat(file.fileno()).st_size == status.st_size
