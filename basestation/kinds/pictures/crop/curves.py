"""A region's readings through time, and their daily summaries."""

import dataclasses
import datetime
from collections.abc import Mapping, Sequence
from sqlite3 import Connection
from typing import Any

import numpy as np

from basestation.kinds.pictures.crop.measurements import (
    DAILY_FIGURES,
    MEASUREMENTS,
    Daily,
    with_fields,
)
from basestation.kinds.pictures.crop.readings import read_curve
from node.support.clock import DAY

_GROWTH_DAYS = 2  # on either side of the day


_Figures: Any = with_fields(DAILY_FIGURES, float | None)


@dataclasses.dataclass(frozen=True)
class Day(_Figures):
    """A local day. The figures are of its usable frames, and None if it has none."""

    date: datetime.date
    frames: int
    left_out: int


def read_span(
    db: Connection, region_ids: Sequence[int], zone: datetime.tzinfo, since: float, until: float
) -> tuple[list[Day], np.ndarray]:
    """The days and readings between two times. The days are the same as in any longer span."""
    margin = (_GROWTH_DAYS + 2) * DAY
    curve = read_curve(db, region_ids, since - margin, until + margin)
    within = curve[(curve["captured"] >= since) & (curve["captured"] <= until)]
    dates = split_days(within, zone)
    return [day for day in summarise(curve, zone) if day.date in dates], within


def split_days(curve: np.ndarray, zone: datetime.tzinfo) -> dict[datetime.date, np.ndarray]:
    days, first = {}, 0
    times = np.ascontiguousarray(curve["captured"])
    while first < len(curve):
        date = datetime.datetime.fromtimestamp(times[first], zone).date()
        end = datetime.datetime.combine(date + datetime.timedelta(1), datetime.time(), zone)
        last = max(first + 1, int(times.searchsorted(end.timestamp())))
        days[date], first = curve[first:last], last
    return days


def summarise(curve: np.ndarray, zone: datetime.tzinfo) -> list[Day]:
    days = split_days(curve, zone)
    usable = {date: readings[readings["flags"] == 0] for date, readings in days.items()}
    figures: dict[str, Mapping[int, float | None]] = {}
    for measurement in MEASUREMENTS:
        values = {d.toordinal(): measurement.of(some) for d, some in usable.items() if len(some)}
        figures |= {daily.key: _by_day(daily, values) for daily in measurement.daily}
    summaries = []
    for date, readings in days.items():
        own: dict[str, Any] = {key: each.get(date.toordinal()) for key, each in figures.items()}
        summaries.append(Day(date, len(usable[date]), len(readings) - len(usable[date]), **own))
    return summaries


def _by_day(daily: Daily, values: dict[int, np.ndarray]) -> Mapping[int, float | None]:
    summaries = {day: float(daily.summary(some)) for day, some in values.items()}
    if daily.slope_of is None:
        return summaries
    levels = {day: daily.slope_of(summary) for day, summary in summaries.items()}
    known = {day: level for day, level in levels.items() if level is not None}
    return {day: _slope(known, day) for day in known}


def _slope(values: dict[int, float], day: int) -> float | None:
    """By least squares over the days around `day`."""
    steps = [step for step in range(-_GROWTH_DAYS, _GROWTH_DAYS + 1) if day + step in values]
    if len(steps) < 2:
        return None
    middle = sum(steps) / len(steps)
    spread = sum((step - middle) ** 2 for step in steps)
    return sum((step - middle) * values[day + step] for step in steps) / spread
