"""Lines of text to rows of readings, for files and live streams alike."""

import copy
import math
import re
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from node.capacitance import fields
from node.capacitance.stamps import Stamps
from node.errors import SparsefieldError
from node.protocol import pairs

MAX_LINE_BYTES = 65536
_FEWEST_NUMBERS = 6
_SPREADSHEET_DAYS = range(40_000, 60_000)
_TIME_LIKE = re.compile(r"\d:\d\d")


@dataclass(frozen=True)
class Row:
    values: np.ndarray
    """NaN where a value is missing."""
    stamp: float = math.nan
    """The row's own time in seconds, if it has one."""
    named: bool = False
    """A header named the pairs, so the values are now in upper or cyclic order."""
    line: int = 0


class RowParser:
    """`counts` are the numbers of readings that a row may hold. `complain` hears of each loss.

    Titles, comments, totals and empty lines are passed over. With no header that lists the columns,
    the readings are the last ones of rows as long as most have been. What is ambiguous is refused,
    but once `live` rows have started, it costs only its line. Without `stamps`, no time is read.
    """

    def __init__(
        self, counts: Sequence[int], complain: Callable[[str], None], stamps: Stamps | None = None
    ) -> None:
        self.counts, self.complain, self.stamps = counts, complain, stamps
        self.live = False
        self.dropped = 0
        self._remarked: set[str] = set()
        self.restart()

    def restart(self) -> None:
        self.line = 0
        self.header = ""
        self._listed: list[int] | None = None
        self._rest: list[int] = []
        self._named = False
        self._header_width = 0
        self._time: tuple[int, float] | None = None
        self._widths: Counter[int] = Counter()
        self._started = False
        self._marks = fields.Marks()
        self._marker: str | None = None
        self._last_lengths: deque[int] = deque(maxlen=64)

    def parse(self, lines: Sequence[bytes]) -> list[Row]:
        texts = [line[:MAX_LINE_BYTES].decode("utf-8-sig", "replace").strip() for line in lines]
        table = [fields.data_fields(text) for text in texts]
        values = [fields.numbers(row) for row in table]
        holds_data = [np.isfinite(row).sum() >= _FEWEST_NUMBERS for row in values]
        self._widths.update(len(row) for row, data in zip(table, holds_data, strict=True) if data)
        rows = []
        for text, cells, numbers, data in zip(texts, table, values, holds_data, strict=True):
            self.line += 1
            try:
                if not data:
                    self._other(text, cells, numbers)
                elif row := self._row(cells, numbers):
                    rows.append(row)
            except SparsefieldError as error:
                if not (self.live and self._started):
                    raise SparsefieldError(f"line {self.line}: {error}") from None
                self._drop(f"is left out: {error}")
        return rows

    def parse_to_end(self, lines: Sequence[bytes]) -> list[Row]:
        """Of lines with their ends. One that has none is the last, and may be half written."""
        if not lines or lines[-1].endswith((b"\n", b"\r")):
            return self.parse(lines)
        rows = self.parse(lines[:-1])
        return rows + self.parse(lines[-1:]) if self.looks_whole(lines[-1]) else rows

    def looks_whole(self, line: bytes) -> bool:
        """Of a last line with no end. If it is a row, its last value is as long as those before."""
        trial = self.copy()
        if not trial.parse([line]):
            cut = self._started and trial.dropped > self.dropped
        else:
            cut = trial._last_lengths[-1] < min(self._last_lengths, default=0)
        if cut:
            self.complain(
                f"line {self.line + 1} seems half written, and is left out until it has a line end"
            )
        return bool(line) and not cut

    def copy(self) -> "RowParser":
        """One for looking ahead, which neither complains nor refuses."""
        ahead = copy.copy(self)
        for name in ("stamps", "_remarked", "_widths", "_marks", "_last_lengths"):
            setattr(ahead, name, copy.copy(getattr(self, name)))
        ahead.complain, ahead.live = lambda reason: None, True
        return ahead

    def remark(self, reason: str, kind: str = "") -> None:
        """Complain once of what would go on for line after line."""
        if (kind or reason) not in self._remarked:
            self._remarked.add(kind or reason)
            self.complain(reason)

    def take_header(self, text: str) -> bool:
        cells = fields.split(text.lstrip("#% "))
        named, time = pairs.named_columns(cells), fields.time_column(cells)
        listed = named or pairs.numbered_columns(cells, self.counts)
        if len(cells) < _FEWEST_NUMBERS or not (listed or time):
            return False
        if named and len(named) not in self.counts:
            raise SparsefieldError(f"the header names {len(named)} pairs, but {self._wanted()}")
        self.header, self._header_width = text, len(cells)
        self._listed, self._named, self._time = listed, bool(named), time
        self._rest = sorted(set(range(len(cells))) - set(listed or ()))
        return True

    def _other(self, text: str, cells: list[str], numbers: np.ndarray) -> None:
        try:
            if self.take_header(text):
                return
        except SparsefieldError:
            if not self._started:
                raise
        if cells and self._started and (np.isfinite(numbers).any() or len(cells) > 1):
            self._drop("holds no row of readings")

    def _row(self, cells: list[str], numbers: np.ndarray) -> Row | None:
        columns = self._columns(len(cells))
        if columns is None:
            return None
        values = numbers[columns]
        if not self._started and _counts_up(values):
            return None
        if isinstance(columns, slice):
            own, others = cells[columns], cells[: columns.start]
        else:
            own, others = (
                [cells[k] for k in columns],
                [cells[k] for k in self._rest if k < len(cells)],
            )
        if math.isnan(numbers[0]) and (0 in self._listed if self._listed else not others):
            numbers[0] = self._after_marker(cells[0])
            values = numbers[columns]
        self._marks.check(own)
        self._started = True
        self._last_lengths.append(len(cells[-1]))
        usable = np.abs(values) < 1e30
        if missing := len(values) - np.count_nonzero(usable):
            self.complain(f"line {self.line} lacks {missing} of its {len(values)} values")
            if missing > len(values) // 2:
                self.dropped += 1
                return None
            values = np.where(usable, values, np.nan)
        return Row(values, self._stamp(cells, others), self._named, self.line)

    def _after_marker(self, cell: str) -> float:
        """Only what starts line after line is a marker. Anything else may have garbled a digit."""
        marker, value = fields.split_marker(cell)
        usual, self._marker = self._marker if self._started else marker, marker
        return value if marker == usual else math.nan

    def _drop(self, fault: str) -> None:
        self.dropped += 1
        self.complain(f"line {self.line} {fault}")

    def _columns(self, width: int) -> list[int] | slice | None:
        usual = max(self._widths, key=lambda seen: (self._widths[seen], seen))
        if self._listed:
            if max(self._listed) < width <= self._header_width:
                return self._listed
            fault = f"has {width} columns, but the header has {self._header_width}"
        elif width != usual:
            fault = f"has {width} columns, but the others have {usual}"
        elif count := pairs.count_in(width, self.counts):
            return slice(width - count, width)
        else:
            fault = f"has {width} columns, but {self._wanted()}"
        self._drop(fault)
        return None

    def _stamp(self, cells: list[str], others: list[str]) -> float:
        if not (others and self.stamps):
            return math.nan
        column, unit = self._time or (0, None)
        if unit and column < len(cells) and cells[column] in others:
            first = others.index(cells[column])
            others = others[first:] + others[:first]
        stamp = self.stamps.read(others, unit)
        if math.isnan(stamp) and (unit or _TIME_LIKE.search(" ".join(others))):
            text = " ".join(others)[:40]
            self.remark(f"line {self.line} has a time that cannot be read: {text}", "unread")
        elif unit == 1 and math.isnan(self.stamps.step) and int(stamp) in _SPREADSHEET_DAYS:
            self.remark(
                f"line {self.line} has the time {stamp:g}, which is taken as seconds. "
                "If it is a spreadsheet's day number, format that column as dates"
            )
        elif self.stamps.step < -1:
            self.remark(f"line {self.line} is timed before the row above it", "back")
        return stamp

    def _wanted(self) -> str:
        listed = " or ".join(map(str, self.counts)) if len(self.counts) <= 2 else None
        return (
            f"a row holds {listed or 'N(N−1)/2 or N(N−1)'} readings, "
            f"after at most {pairs.MAX_LEADING_COLUMNS} other columns"
        )


def _counts_up(values: np.ndarray) -> bool:
    """A header of column numbers."""
    return values[0] in range(pairs.MAX_LEADING_COLUMNS + 2) and bool((np.diff(values) == 1).all())
