"""Lines of text to rows of readings, for files and live streams alike."""

import copy
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from node.capacitance import fields
from node.errors import SparsefieldError
from node.protocol import pairs

MAX_LINE_BYTES = 65536
_FEWEST_NUMBERS = 6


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
    the readings are the last ones of rows as long as most have been.
    """

    def __init__(self, counts: Sequence[int], complain: Callable[[str], None]) -> None:
        self.counts, self.complain = counts, complain
        self.restart()

    def restart(self) -> None:
        self.line = 0
        self.header = ""
        self._listed: list[int] | None = None
        self._named = False
        self._header_width = 0
        self._time: tuple[int, float] | None = None
        self._widths: Counter[int] = Counter()
        self._started = False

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
                raise SparsefieldError(f"line {self.line}: {error}") from None
        return rows

    def peek(self, lines: Sequence[bytes]) -> list[Row]:
        """Rows from further on, leaving this parser as it is."""
        ahead = copy.copy(self)
        ahead.complain, ahead._widths = lambda reason: None, self._widths.copy()
        return ahead.parse(lines)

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
        return True

    def _other(self, text: str, cells: list[str], numbers: np.ndarray) -> None:
        try:
            if self.take_header(text):
                return
        except SparsefieldError:
            if not self._started:
                raise
        if cells and self._started and (np.isfinite(numbers).any() or len(cells) > 1):
            self.complain(f"line {self.line} holds no row of readings")

    def _row(self, cells: list[str], numbers: np.ndarray) -> Row | None:
        columns = self._columns(len(cells))
        if columns is None:
            return None
        values = numbers[columns]
        if not self._started:
            if _counts_up(values):
                return None
            fields.refuse_ambiguous([cells[column] for column in np.arange(len(cells))[columns]])
        self._started = True
        usable = np.abs(values) < 1e30
        if missing := len(values) - np.count_nonzero(usable):
            self.complain(f"line {self.line} lacks {missing} of its {len(values)} values")
            if missing > len(values) // 2:
                return None
            values = np.where(usable, values, np.nan)
        stamp = self._stamp(cells, len(cells) - len(values))
        return Row(values, stamp, self._named, self.line)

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
        self.complain(f"line {self.line} {fault}")
        return None

    def _stamp(self, cells: list[str], leading: int) -> float:
        if leading and not math.isnan(when := fields.iso_time(" ".join(cells[: min(leading, 2)]))):
            return when
        column, unit = self._time or (0, math.nan)
        if not leading or column >= len(cells):
            return math.nan
        when = fields.iso_time(cells[column])
        when = fields.number(cells[column]) * unit if math.isnan(when) else when
        return when if math.isfinite(when) else math.nan

    def _wanted(self) -> str:
        listed = " or ".join(map(str, self.counts)) if len(self.counts) <= 2 else None
        return (
            f"a row holds {listed or 'N(N−1)/2 or N(N−1)'} readings, "
            f"after at most {pairs.MAX_LEADING_COLUMNS} other columns"
        )


def _counts_up(values: np.ndarray) -> bool:
    """A header of column numbers."""
    return values[0] in range(pairs.MAX_LEADING_COLUMNS + 2) and bool((np.diff(values) == 1).all())
