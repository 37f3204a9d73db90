"""Whole columns of a CSV at once, for tables of millions of rows.

A column is an array of bytes [rows, width], or [1, width] if all rows are alike. Short cells are
padded with a byte that UTF-8 never has, which `join_rows` takes out.
"""

import datetime
import functools
from collections.abc import Callable, Sequence

import numpy as np

from basestation.support.spreadsheets import END, number_cell
from node.support.clock import DAY

_PAD = b"\xff"
_MOST_EXACT = 2.0**52


def join_rows(columns: Sequence[np.ndarray]) -> str:
    ends = np.cumsum([column.shape[1] + 1 for column in columns])
    table = np.full((max(map(len, columns)), ends[-1] - 1 + len(END)), ord(","), np.uint8)
    for column, end in zip(columns, ends - 1, strict=True):
        _as_items(table[:, end - column.shape[1] : end])[:] = _as_items(column)
    table[:, -len(END) :] = texts([END])
    return table.tobytes().replace(_PAD, b"").decode()


def texts(cells: Sequence[str]) -> np.ndarray:
    encoded = [cell.encode() for cell in cells]
    width = max(1, *map(len, encoded))
    padded = b"".join(each.ljust(width, _PAD) for each in encoded)
    return np.frombuffer(padded, np.uint8).reshape(-1, width)


def choices(values: np.ndarray, cell: Callable[..., str]) -> np.ndarray:
    """For values that come in long runs, or are few: each is written once."""
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    distinct, places = np.unique(values[starts], return_inverse=True)
    cells = texts([cell(each) for each in distinct.tolist()])
    return cells.take(places.repeat(np.diff(starts, append=len(values))), axis=0)


def numbers(values: np.ndarray, decimals: int) -> np.ndarray:
    """As `number_cell` writes each."""
    scaled = np.fmin(np.abs(values), _MOST_EXACT) * 10.0**decimals
    rounded = np.rint(scaled)
    # Scaling may have rounded a value onto a half.
    is_plain = (scaled < _MOST_EXACT) & (np.abs(scaled - rounded) != 0.5)
    whole = np.where(is_plain, rounded, 0).astype(np.int64)
    count = max(decimals + 1, len(str(whole.max())))
    column = np.empty((1 + count + bool(decimals), len(values)), np.uint8)
    column[0] = np.where(np.signbit(values), ord("-"), _PAD[0])
    rows = iter(column[::-1])
    for place in range(count):
        if place == decimals > 0:
            next(rows)[:] = ord(".")
        higher = whole // 10
        (row := next(rows))[:] = whole - 10 * higher + ord("0")
        if place > decimals:
            row[whole == 0] = _PAD[0]
        whole = higher
    column = np.ascontiguousarray(column.T)
    column[~is_plain] = _PAD[0]
    if (is_odd := ~is_plain & (values == values)).any():
        odd = choices(values[is_odd], lambda value: number_cell(value, decimals))
        if (more := odd.shape[1] - column.shape[1]) > 0:
            column = np.pad(column, ((0, 0), (0, more)), constant_values=_PAD[0])
        column[is_odd, : odd.shape[1]] = odd
    return column


def times(moments: np.ndarray, zone: datetime.tzinfo | None) -> np.ndarray:
    """ISO 8601, to the second. With no `zone` they end in Z."""
    seconds, ending = moments.astype(np.int64), texts(["Z"]).repeat(len(moments), axis=0)
    if zone:
        offsets = _offsets(seconds, zone)
        seconds, ending = seconds + offsets, choices(offsets, _offset_text)
    days, clock = np.divmod(seconds, int(DAY))
    dates = choices(days, lambda day: f"{datetime.date(1970, 1, 1) + datetime.timedelta(day)}T")
    return np.hstack([dates, _times_of_day().take(clock, axis=0), ending])


def _offsets(seconds: np.ndarray, zone: datetime.tzinfo) -> np.ndarray:
    """A day that ends with the offset that it began with has had no other."""

    def at(moments: np.ndarray) -> np.ndarray:
        local = (datetime.datetime.fromtimestamp(each, zone) for each in moments.tolist())
        return np.array([each.utcoffset() for each in local], "m8[s]").astype(np.int64)

    days, places = np.unique(seconds - seconds % int(DAY), return_inverse=True)
    offsets = (first := at(days))[places]
    changing = (first != at(days + DAY))[places]
    offsets[changing] = at(seconds[changing])
    return offsets


def _offset_text(seconds: int) -> str:
    zone = datetime.timezone(datetime.timedelta(seconds=seconds))
    return datetime.time(tzinfo=zone).isoformat().removeprefix("00:00:00")


@functools.cache
def _times_of_day() -> np.ndarray:
    every = np.arange(int(DAY)).astype("M8[s]").astype("S19")
    return every.view(np.uint8).reshape(-1, 19)[:, 11:].copy()


def _as_items(column: np.ndarray) -> np.ndarray:
    """NumPy copies these much faster than short rows of bytes."""
    return column.view(f"V{column.shape[1]}")
