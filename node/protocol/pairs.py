"""The orders in which instruments list their electrode pairs. Electrodes count from 1."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations

from node.errors import SparsefieldError

MIN_ELECTRODES, MAX_ELECTRODES = 4, 32
MAX_LEADING_COLUMNS = 3
_COMMONEST = (12, 8, 16, *range(MIN_ELECTRODES, MAX_ELECTRODES + 1))

Pair = tuple[int, int]

_NUMBERED_NAME = re.compile(r"([a-z]+)[ _]?(\d{1,4})")
_PAIR_NAME = re.compile(r"(?:c|cap|e)?[ _(\[]*(\d{1,2})[ _,\-]+e?(\d{1,2})\b\W*(?:[pf]f\S*)?", re.I)


def upper_order(electrodes: int) -> list[Pair]:
    """(1,2), (1,3) … (N−1,N)."""
    return list(combinations(range(1, electrodes + 1), 2))


def cyclic_order(electrodes: int) -> list[Pair]:
    """Both ways, round from each driven electrode: (1,2) … (1,N), (2,3) … (2,1) …"""
    return [
        (driven + 1, (driven + step) % electrodes + 1)
        for driven in range(electrodes)
        for step in range(1, electrodes)
    ]


def usual_order(count: int) -> list[Pair]:
    """The order of a row of `count` readings."""
    orders = (
        order(electrodes) for electrodes in _COMMONEST for order in (upper_order, cyclic_order)
    )
    return next(order for order in orders if len(order) == count)


def pair_names(order: Iterable[Pair]) -> list[str]:
    return [f"c{first}_{second}" for first, second in order]


def usual_counts(electrodes: Sequence[int] = ()) -> list[int]:
    """The numbers of readings that a row may hold, the commonest sensors' first."""
    return [n * (n - 1) // halves for n in electrodes or _COMMONEST for halves in (2, 1)]


def count_in(columns: int, counts: Sequence[int]) -> int | None:
    """How many of a row's columns are readings, if the rest can be leading ones."""
    return next((n for n in counts if 0 <= columns - n <= MAX_LEADING_COLUMNS), None)


def numbered_columns(header: Sequence[str], counts: Sequence[int]) -> list[int] | None:
    """The columns called like `ch1`, `ch2` …, by number. Their pairs are not known."""
    series: dict[str, dict[int, int]] = {}
    for column, name in enumerate(header):
        if match := _NUMBERED_NAME.fullmatch(name.strip().lower()):
            series.setdefault(match[1], {})[int(match[2])] = column
    for columns in series.values():
        if len(columns) in counts and max(columns) - min(columns) == len(columns) - 1:
            return [columns[number] for number in sorted(columns)]
    return None


def named_columns(header: Sequence[str]) -> list[int] | None:
    """The columns called like `c1_2`, in upper order, or cyclic if both ways are there."""
    found = [(_PAIR_NAME.fullmatch(name.strip()), column) for column, name in enumerate(header)]
    named = [((int(match[1]), int(match[2])), column) for match, column in found if match]
    if len(named) < len(upper_order(MIN_ELECTRODES)):
        return None
    shift = 1 - min(min(pair) for pair, _ in named)
    columns = {(a + shift, b + shift): column for (a, b), column in named}
    if len(columns) < len(named):
        raise SparsefieldError("the header names an electrode pair twice")
    electrodes = max(max(pair) for pair in columns)
    if all(pair in columns for pair in cyclic_order(electrodes)):
        return [columns[pair] for pair in cyclic_order(electrodes)]
    columns |= {(b, a): column for (a, b), column in columns.items() if (b, a) not in columns}
    for a, b in upper_order(electrodes):
        if (a, b) not in columns:
            raise SparsefieldError(
                f"the header has {len(named)} columns of readings, but {electrodes} electrodes "
                f"make {len(upper_order(electrodes))} pairs: there is none for ({a},{b})"
            )
    return [columns[pair] for pair in upper_order(electrodes)]
