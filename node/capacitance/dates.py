"""Dates as loggers write them, and which of their numbers is the day."""

import datetime
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

DateOrder = Literal["dmy", "mdy", "ymd"]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = re.compile(
    r"(?<![\d.:])(\d{4}|\d\d?)(?:([-/.])(\d\d?)\2|[- /]([a-z]{3})[a-z]*[- /])(\d{4}|\d\d?)(?!\d)",
    re.I,
)


class Written(NamedTuple):
    text: str
    meanings: dict[str, datetime.date]
    """By each order in which it is a date."""
    end: int


def find_date(text: str) -> Written | None:
    if not (match := _DATE.search(text)):
        return None
    first, mark, middle, name, last = match.groups()
    if name and name.lower() not in _MONTHS:
        return None
    numbers = (first, middle or str(_MONTHS.index(name.lower()) + 1), last)
    # Where dates have dots or a month's name in the middle, none starts with the month.
    orders = ("dmy", "ymd") if name or mark == "." else ("dmy", "mdy", "ymd")
    meanings = {}
    for order in orders:
        parts = dict(zip(order, numbers, strict=True))
        year, month, day = (int(parts[key]) for key in "ymd")
        try:
            if len(parts["y"]) > 1:
                meanings[order] = datetime.date(year + 2000 * (year < 100), month, day)
        except ValueError:
            continue
    return Written(match[0], meanings, match.end()) if meanings else None


def order_of(lines: Iterable[str], written: float) -> str | None:
    """The only order in which all are dates, or days follow on, or they end near that Unix time."""
    possible, last = {"dmy", "mdy", "ymd"}, None
    for line in lines:
        if (date := find_date(line)) and (last is None or date.text != last.text):
            possible = possible & set(date.meanings) or possible
            if last:
                both = possible & set(date.meanings) & set(last.meanings)
                following = {o for o in both if (date.meanings[o] - last.meanings[o]).days == 1}
                possible = following or possible
            if len(possible) == 1:
                return possible.pop()
            last = date
    today = datetime.date.fromtimestamp(written)
    meanings = last.meanings.items() if last else ()
    near = [order for order, day in meanings if order in possible and abs((day - today).days) <= 1]
    return near[0] if len(near) == 1 else None
