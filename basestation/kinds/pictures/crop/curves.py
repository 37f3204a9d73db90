"""A region's readings through time, and their daily summaries."""

import dataclasses
import datetime
import itertools
import math
from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np

from node.crop import excess_green

CURVE = np.dtype(
    [("captured", "f8"), ("frame_id", "i8")]
    + [(name, "f8") for name in ("cover", "gcc", "brightness")]
    + [("flags", "u1")]
)

_GROWTH_DAYS = 2  # on either side of the day
_LEAST_COVER = 0.5  # per cent, under which a relative rate is only noise


@dataclasses.dataclass(frozen=True)
class Day:
    """A local day. The figures are of its usable frames, and None if it has none."""

    date: datetime.date
    frames: int
    left_out: int
    cover_percent: float | None = None
    """The median."""
    growth_points_a_day: float | None = None
    relative_growth_a_day: float | None = None
    gcc_mean: float | None = None
    gcc_90: float | None = None
    exg: float | None = None


def read_curve(
    db: Connection, region_ids: Sequence[int], since: float = -math.inf, until: float = math.inf
) -> np.ndarray:
    """A `CURVE`, by capture time."""
    cursor = db.cursor()
    cursor.row_factory = None
    query = (
        f"SELECT {', '.join(CURVE.names or ())} FROM readings"
        " WHERE region_id = ? AND captured BETWEEN ? AND ? ORDER BY captured, frame_id"
    )
    parts = [np.fromiter(cursor.execute(query, (id_, since, until)), CURVE) for id_ in region_ids]
    curve = np.concatenate([np.empty(0, CURVE), *parts])
    return curve[curve["captured"].argsort(kind="stable")] if len(parts) > 1 else curve


def read_span(
    db: Connection, region_ids: Sequence[int], zone: datetime.tzinfo, since: float, until: float
) -> tuple[list[Day], np.ndarray]:
    """The days and readings between two times. The days are the same as in any longer span."""
    margin = (_GROWTH_DAYS + 2) * 86400
    curve = read_curve(db, region_ids, since - margin, until + margin)
    within = curve[(curve["captured"] >= since) & (curve["captured"] <= until)]
    dates = split_days(within, zone)
    return [day for day in summarise(curve, zone) if day.date in dates], within


def thinned(curve: np.ndarray, count: int) -> np.ndarray:
    """At most `count`, evenly spread and ending with the last."""
    return curve[np.linspace(len(curve) - 1, 0, min(count, len(curve))).round().astype(int)[::-1]]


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
    days = list(itertools.starmap(_day, split_days(curve, zone).items()))
    cover = {d.date.toordinal(): d.cover_percent for d in days if d.cover_percent is not None}
    logarithm = {day: math.log(value) for day, value in cover.items() if value >= _LEAST_COVER}
    return [
        dataclasses.replace(
            day,
            growth_points_a_day=_slope(cover, day.date.toordinal()),
            relative_growth_a_day=_slope(logarithm, day.date.toordinal()),
        )
        for day in days
    ]


def _day(date: datetime.date, readings: np.ndarray) -> Day:
    usable = readings[readings["flags"] == 0]
    if not len(usable):
        return Day(date, 0, len(readings))
    return Day(
        date,
        len(usable),
        len(readings) - len(usable),
        cover_percent=_quantile(usable["cover"], 0.5),
        gcc_mean=float(usable["gcc"].mean()),
        gcc_90=_quantile(usable["gcc"], 0.9),
        exg=float(excess_green(usable["gcc"], usable["brightness"]).mean()),
    )


def _quantile(values: np.ndarray, share: float) -> float:
    """As np.quantile, which takes ten times as long on a day's few values."""
    return float(np.interp(share * (len(values) - 1), np.arange(len(values)), np.sort(values)))


def _slope(values: dict[int, float], day: int) -> float | None:
    """By least squares over the days around `day`."""
    steps = [step for step in range(-_GROWTH_DAYS, _GROWTH_DAYS + 1) if day + step in values]
    if day not in values or len(steps) < 2:
        return None
    middle = sum(steps) / len(steps)
    spread = sum((step - middle) ** 2 for step in steps)
    return sum((step - middle) * values[day + step] for step in steps) / spread
