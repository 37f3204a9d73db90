"""A row's own time: Unix seconds if it is a date, or else seconds since some start."""

import contextlib
import datetime
import math
import re
import time
from collections.abc import Callable, Sequence

from node.capacitance import fields
from node.capacitance.dates import Written, find_date, order_of
from node.errors import SparsefieldError
from node.support.clock import DAY, SET_UNTIL

_YEAR_2001, _YEAR_2017 = 1e9, 1.5e9
_CLOCK = r"(\d\d?)M(\d\d)(?:M(\d\d)(?:[.,:](\d+))?)? ?(?:([ap])\.?m\.?)? ?(z|utc|[-+]\d\d:?\d\d)?"
_AFTER_DATE = re.compile(r"[-_ ,T]+" + _CLOCK.replace("M", "[-:.]") + r"(?![\d:])", re.I)
_ALONE = re.compile(r"(?<![\d:])" + _CLOCK.replace("M", ":") + r"(?![\d:])", re.I)
_PART_OF_DATE = re.compile(r"\d[-/]\d|\d\.\d+\.\d|[a-z]{3}\W+\d\d?\W.*\d{4}", re.I)
_DIGITS_ONLY = re.compile(r"(20\d{6})[T_-]?(\d{6}(?:\.\d+)?Z?)")


def is_date(stamp: float) -> bool:
    return _YEAR_2001 < stamp < SET_UNTIL


class Stamps:
    """Reads the times of consecutive rows. A time that names no zone is local.

    `order` is that of day, month and year. Where it is in doubt, `find_order` is asked. Without
    that the rows are live, and the date is today's.
    """

    def __init__(
        self, order: str | None = None, find_order: Callable[[], str | None] | None = None
    ) -> None:
        self.order, self._find_order = order, find_order
        self.last = self.step = math.nan
        self.counts_days = False
        """The rows have only a time of day, so each one's stamp depends on all before it."""

    def read(self, cells: Sequence[str], unit: float | None) -> float:
        """From the cells that are not readings. With a `unit`, the first is headed as the time."""
        stamp = self._read([cell.strip() for cell in cells], unit)
        if math.isfinite(stamp):
            self.last, self.step = stamp, stamp - self.last
            return stamp
        return math.nan

    def _read(self, cells: list[str], unit: float | None) -> float:
        text = " ".join(cells)
        if digits := _DIGITS_ONLY.fullmatch(cells[0]):
            cells = ["T".join(digits.groups())]
        for candidate in (" ".join(cells[:2]), cells[0]) if digits or ":" in text else ():
            with contextlib.suppress(ValueError, OverflowError):
                if digits or ":" in candidate:
                    return self._unix(datetime.datetime.fromisoformat(candidate))
        with contextlib.suppress(ValueError, OverflowError):
            if date := find_date(text):
                clock = _AFTER_DATE.match(text, date.end) or _ALONE.search(text)
                if clock or date.text == text:
                    return self._unix(datetime.datetime.combine(self._day(date), _time_of(clock)))
            elif (clock := _ALONE.search(text)) and not _PART_OF_DATE.search(text):
                return self._since_first_midnight(_time_of(clock))
        return _seconds(fields.number(cells[0]), unit)

    def _day(self, date: Written) -> datetime.date:
        days = set(date.meanings.values())
        if self.order is None and len(days) > 1:
            find = self._find_order or (lambda: order_of([date.text], time.time()))
            self.order = find()
        if self.order in date.meanings:
            return date.meanings[self.order]
        if self.order is None and len(days) == 1:
            return days.pop()
        if self._find_order is None:
            raise ValueError(date.text)
        choices = " or ".join(f"{order} for {day}" for order, day in date.meanings.items())
        raise SparsefieldError(f"the date {date.text} is in doubt: give --date-order {choices}")

    def _unix(self, moment: datetime.datetime) -> float:
        """An hour comes twice when summer time ends. The rows before say which this is."""
        first, second = moment.timestamp(), moment.replace(fold=1).timestamp()
        if second <= first:
            return first
        if math.isnan(self.last):
            live = self._find_order is None
            return second if live and time.time() > (first + second) / 2 else first
        again = first == self.last and self.step > (second - first) / 2
        return second if again or first < self.last - 60 else first

    def _since_first_midnight(self, clock: datetime.time) -> float:
        self.counts_days = True
        seconds = 3600 * clock.hour + 60 * clock.minute + clock.second + clock.microsecond / 1e6
        days = math.ceil((self.last - 3600 - seconds) / DAY) if self.last < _YEAR_2001 else 0
        return seconds + DAY * max(days, 0)


def _time_of(clock: re.Match[str] | None) -> datetime.time:
    if clock is None:
        return datetime.time()
    hour, minute, second, fraction, half, zone = clock.groups("")
    if half:
        hour = str(int(hour) % 12 + 12 * (half.lower() == "p"))
    zone = zone.upper().replace("UTC", "Z")
    return datetime.time.fromisoformat(f"{hour:0>2}:{minute}:{second:0>2}.{fraction or 0}{zone}")


def _seconds(number: float, unit: float | None) -> float:
    """Unix time shows its unit by its size. Any other number is a time only by its header."""
    for scale in (1, 1e-3, 1e-6, 1e-9):
        if unit in (None, 1) and _YEAR_2017 < number * scale < SET_UNTIL:
            return number * scale
    return number * (unit or math.nan)
