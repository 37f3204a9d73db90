"""A region's readings through time, and their daily summaries."""

import dataclasses
import datetime
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from basestation.kinds.pictures.crop.measurements import (
    DAILY_FIGURES,
    MEASUREMENTS,
    with_fields,
)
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
    canopy_cm2: float | None = None


def breaks_in(events: Sequence[Event]) -> list[float]:
    return [event.time for event in events if event.kind == "break"]


def parts_of(curve: np.ndarray, events: Sequence[Event]) -> np.ndarray:
    """For each reading: one more than the number of breaks up to it."""
    return 1 + np.searchsorted(breaks_in(events), curve["captured"], "right")


def split_days(curve: np.ndarray, zone: datetime.tzinfo) -> dict[datetime.date, np.ndarray]:
    days, first = {}, 0
    times = np.ascontiguousarray(curve["captured"])
    while first < len(curve):
        date = datetime.datetime.fromtimestamp(times[first], zone).date()
        end = datetime.datetime.combine(date + datetime.timedelta(1), datetime.time(), zone)
        last = max(first + 1, int(times.searchsorted(end.timestamp())))
        days[date], first = curve[first:last], last
    return days


def summarise(
    curve: np.ndarray,
    zone: datetime.tzinfo,
    events: Sequence[Event] = (),
    location: Location | None = None,
) -> list[Day]:
    """`events` are in order of time."""
    parts, screened = parts_of(curve, events), _passes_screen(curve, location)
    values = {each.key: each.of(curve) for each in MEASUREMENTS}
    causes = [event.text for event in events if event.kind == "break"]
    notes: dict[datetime.date, list[str]] = {}
    for event in events:
        if event.kind != "break":
            date = datetime.datetime.fromtimestamp(event.time, zone).date()
            notes.setdefault(date, []).append(event.text)
    days, first, last_part = [], 0, int(parts[0]) if len(parts) else 1
    for date, readings in split_days(curve, zone).items():
        every = np.arange(first, first := first + len(readings))
        counted = every[readings["flags"] == 0]
        sides = np.bincount(parts[counted if len(counted) else every])
        part = len(sides) - 1 - int(sides[::-1].argmax())
        counted = counted[parts[counted] == part]
        kept, middle = counted[screened[counted]], counted if len(counted) else every
        days.append(
            {
                "date": date,
                "frames": len(counted),
                "left_out": len(every) - len(counted),
                "time": float(curve["captured"][middle[len(middle) // 2]]),
                "frames_90": len(kept),
                "curve_part": part,
                "break_cause": "; ".join(dict.fromkeys(causes[last_part - 1 : part - 1])),
                "day_notes": "; ".join(notes.get(date, ())),
                **_figures(values, counted, kept),
            }
        )
        last_part = part
    for _, of_part in itertools.groupby(days, lambda day: day["curve_part"]):
        _take_slopes(list(of_part))
    return [Day(**day) for day in days]


def _passes_screen(curve: np.ndarray, location: Location | None) -> np.ndarray:
    """Where the sun stood is only known with a location."""
    total = 3 * curve["brightness"]
    passes = (total >= _LEAST_SUM) & (total <= _MOST_SUM)
    if location:
        passes &= location.sun_elevation(curve["captured"]) >= _LEAST_SUN_DEGREES
    return passes


def _figures(
    values: Mapping[str, np.ndarray], counted: np.ndarray, screened: np.ndarray
) -> dict[str, Any]:
    """A rate has its level for now."""
    figures = {}
    for measurement in MEASUREMENTS:
        for daily in measurement.daily:
            some = values[measurement.key][screened if daily.screened else counted]
            some = some[some == some]
            figures[daily.key] = float(daily.summary(some)) if len(some) else None
    return figures


def _take_slopes(days: list[dict[str, Any]]) -> None:
    """Of days that no break divides."""
    for daily in DAILY_FIGURES:
        if slope_of := daily.slope_of:
            known = [day for day in days if day[daily.key] is not None]
            every = {day["date"].toordinal(): slope_of(day[daily.key]) for day in known}
            levels = {number: level for number, level in every.items() if level is not None}
            for day, number in zip(known, every, strict=True):
                day[daily.key] = _slope(levels, number) if number in levels else None


def _slope(values: dict[int, float], day: int) -> float | None:
    """By least squares over the days around `day`."""
    steps = [step for step in range(-GROWTH_DAYS, GROWTH_DAYS + 1) if day + step in values]
    if len(steps) < 2:
        return None
    middle = sum(steps) / len(steps)
    spread = sum((step - middle) ** 2 for step in steps)
    return sum((step - middle) * values[day + step] for step in steps) / spread
