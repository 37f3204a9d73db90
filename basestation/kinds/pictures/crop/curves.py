"""A region's readings through time, and their daily summaries."""

import dataclasses
import datetime
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from basestation.kinds.pictures.crop.measurements import (
    DAILY_FIGURES,
    MEASUREMENTS,
    Daily,
    with_fields,
)
from basestation.kinds.pictures.crop.schema import ORIGINAL, RECONSTRUCTION
from basestation.store.events import Event
from basestation.support.sun import Location

GROWTH_DAYS = 2  # on either side of the day

# PhenoCam's, from vegindex's config.py.
_LEAST_SUN_DEGREES, _LEAST_SUM, _MOST_SUM = 10, 100, 665

_Figures: Any = with_fields(DAILY_FIGURES, float | None)


@dataclasses.dataclass(frozen=True)
class Day(_Figures):
    """A local day. The figures are of its usable frames, and None if it has none.

    If a break falls within it, only the frames on the side that has more of them count.
    """

    date: datetime.date
    frames: int
    left_out: int
    time: float
    """Of the middle one of its frames."""
    frames_90: int
    """How many of them PhenoCam would keep."""
    curve_part: int
    """It goes up at each break."""
    break_cause: str
    """On the first day after a break."""
    day_notes: str
    hues_measured_on: str
    """`reconstruction` if RCC and canopy GCC rest on any estimate, `original`, or empty."""
    canopy_cm2: float | None = None


def breaks_in(events: Sequence[Event]) -> list[float]:
    return [event.time for event in events if event.kind == "break"]


def parts_of(curve: np.ndarray, events: Sequence[Event]) -> np.ndarray:
    """For each reading: one more than the number of breaks up to it."""
    return 1 + np.searchsorted(breaks_in(events), curve["captured"], "right")


def split_days(curve: np.ndarray, zone: datetime.tzinfo) -> dict[datetime.date, np.ndarray]:
    dates, edges = _local_days(curve, zone)
    return {date: curve[edges[n] : edges[n + 1]] for n, date in enumerate(dates)}


def summarise(
    curve: np.ndarray,
    zone: datetime.tzinfo,
    events: Sequence[Event] = (),
    location: Location | None = None,
) -> list[Day]:
    """`events` are in order of time."""
    dates, edges = _local_days(curve, zone)
    if not dates:
        return []
    sizes, parts, is_usable = np.diff(edges), parts_of(curve, events), curve["flags"] == 0
    sides = _fuller_sides(parts, is_usable, edges)
    counted = is_usable & (parts == sides.repeat(sizes))
    kept = counted & _passes_screen(curve, location)
    has_hues = counted & ~np.isnan(curve["rcc"])
    frames, frames_90, with_hues, estimated = (
        np.add.reduceat(each, edges[:-1], dtype=int)
        for each in (counted, kept, has_hues, has_hues & ~curve["hues_of_original"])
    )
    middles, places = edges[:-1] + sizes // 2, np.cumsum(frames) - (frames + 1) // 2
    middles[frames > 0] = np.flatnonzero(counted)[places[frames > 0]]
    causes = [event.text for event in events if event.kind == "break"]
    notes: dict[datetime.date, list[str]] = {}
    for event in events:
        if event.kind != "break":
            notes.setdefault(local_date(event.time, zone), []).append(event.text)
    columns = {
        "date": dates,
        "frames": frames.tolist(),
        "left_out": (sizes - frames).tolist(),
        "time": curve["captured"][middles].tolist(),
        "frames_90": frames_90.tolist(),
        "curve_part": sides.tolist(),
        "break_cause": [
            "; ".join(dict.fromkeys(causes[last - 1 : part - 1])) if part != last else ""
            for last, part in itertools.pairwise([int(parts[0]), *sides.tolist()])
        ],
        "day_notes": ["; ".join(notes.get(date, ())) for date in dates],
        "hues_measured_on": np.select(
            [estimated > 0, with_hues > 0], [RECONSTRUCTION, ORIGINAL], ""
        ).tolist(),
    }
    numbers = np.array([date.toordinal() for date in dates])
    for daily, values in _summaries(curve, edges, counted, kept):
        figures = _slopes(daily.slope_of(values), numbers, sides) if daily.slope_of else values
        columns[daily.key] = [each if each == each else None for each in figures.tolist()]
    rows = zip(*columns.values(), strict=True)
    return [Day(**dict(zip(columns, row, strict=True))) for row in rows]


def local_date(time: float, zone: datetime.tzinfo) -> datetime.date:
    return datetime.datetime.fromtimestamp(time, zone).date()


def _local_days(curve: np.ndarray, zone: datetime.tzinfo) -> tuple[list[datetime.date], np.ndarray]:
    """The dates that have readings; and where each one's begin, and the last one's end."""
    dates, edges, times = [], [0], np.ascontiguousarray(curve["captured"])
    while (first := edges[-1]) < len(curve):
        dates.append(date := local_date(times.item(first), zone))
        end = datetime.datetime.combine(date + datetime.timedelta(1), datetime.time(), zone)
        edges.append(max(first + 1, int(times.searchsorted(end.timestamp()))))
    return dates, np.array(edges)


def _fuller_sides(parts: np.ndarray, is_usable: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """For each day, the part of the curve that has most of its readings, or the later of two."""
    sides = parts[edges[:-1]]
    for day in np.flatnonzero(sides != parts[edges[1:] - 1]):
        own, usable = (each[edges[day] : edges[day + 1]] for each in (parts, is_usable))
        counts = np.bincount(own[usable] if usable.any() else own)
        sides[day] = len(counts) - 1 - counts[::-1].argmax()
    return sides


def _passes_screen(curve: np.ndarray, location: Location | None) -> np.ndarray:
    """Where the sun stood is only known with a location."""
    total = 3 * curve["brightness"]
    passes = (total >= _LEAST_SUM) & (total <= _MOST_SUM)
    if location:
        passes &= location.sun_elevation(curve["captured"]) >= _LEAST_SUN_DEGREES
    return passes


def _summaries(
    curve: np.ndarray, edges: np.ndarray, counted: np.ndarray, screened: np.ndarray
) -> Iterator[tuple[Daily, np.ndarray]]:
    tables = {False: _tables(counted, edges), True: _tables(screened, edges)}
    for measurement in MEASUREMENTS:
        values = np.append(measurement.of(curve), np.nan)
        for daily in measurement.daily:
            figures = np.full(len(edges) - 1, np.nan)
            for days, places in tables[daily.screened]:
                figures[days] = daily.summary(values[places])
            yield daily, figures


def _tables(chosen: np.ndarray, edges: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Some days, and a row for each with the places of its chosen readings, padded with -1.

    Days of much the same length share a table, so that one long day does not widen them all.
    """
    places = np.append(np.flatnonzero(chosen), -1)
    starts = places[:-1].searchsorted(edges)
    counts, tables = np.diff(starts), []
    sizes = np.frexp(counts)[1]
    for size in np.unique(sizes[counts > 0]):
        days = np.flatnonzero(sizes == size)
        steps = np.arange(counts[days].max())
        rows = np.where(steps < counts[days, None], starts[days, None] + steps, -1)
        tables.append((days, places[rows]))
    return tables


def _slopes(levels: np.ndarray, days: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """By least squares over the days around each, up to any break."""
    around = np.arange(len(days))[:, None] + np.arange(-GROWTH_DAYS, GROWTH_DAYS + 1)
    near = around.clip(0, len(days) - 1)
    steps, rises = days[near] - days[:, None], levels[near] - levels[:, None]
    counts = (near == around) & (abs(steps) <= GROWTH_DAYS) & (parts[near] == parts[:, None])
    counts &= ~np.isnan(rises)
    middles = np.sum(counts * steps, axis=1) / np.maximum(counts.sum(axis=1), 1)
    offsets = counts * (steps - middles[:, None])
    spreads = np.sum(offsets**2, axis=1)
    return np.nansum(offsets * rises, axis=1) / np.where(spreads, spreads, np.nan)
