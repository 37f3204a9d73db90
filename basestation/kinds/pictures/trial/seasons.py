"""Each region's season in one row: its turning points, its fastest growth and its largest area."""

import dataclasses
import datetime
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from basestation.kinds.pictures.trial.plots import Plot, PlotDay
from basestation.kinds.pictures.trial.turning_points import (
    LEAST_DAYS,
    SHARES,
    Estimate,
    turning_points,
)
from basestation.store.labels import Labels
from basestation.support.spreadsheets import END, number_cell, text_cells

_MOST_DAYS = 400  # A longer record has several seasons, and is taken a year at a time.

TURNS = [f"{name}_{100 * share:.0f}" for name in ("greenup", "decline") for share in SHARES]


@dataclasses.dataclass(frozen=True)
class DateRange:
    date: datetime.date
    earliest: datetime.date
    latest: datetime.date


@dataclasses.dataclass(frozen=True)
class PeakGrowth:
    """Of cover, in points a day."""

    date: datetime.date
    rate: float
    low: float
    high: float


@dataclasses.dataclass(frozen=True)
class Season:
    """A stretch of a region's record with one set of labels, and no break."""

    node: str
    region: str
    measured_on: str
    labels: Labels
    first: datetime.date
    last: datetime.date
    days: int
    turns: dict[str, DateRange | None]
    peak_growth: PeakGrowth | None
    peak_cover_percent: float
    peak_canopy_cm2: float | None


class _Series(NamedTuple):
    days: np.ndarray
    values: np.ndarray


def seasons_of(plots: Sequence[Plot], figure: str) -> list[Season]:
    """The turning points are those of `figure`."""
    return [_season(plot, days, figure) for plot in plots for days in _stretches(plot)]


def seasons_csv(seasons: Sequence[Season], figure: str) -> Iterator[str]:
    labels = list(dict.fromkeys(name for season in seasons for name in season.labels))
    yield END.join(
        [
            text_cells(
                *(
                    "node",
                    "region",
                    "measured_on",
                    *labels,
                    "first_day",
                    "last_day",
                    "days",
                    "dates_of",
                ),
                *(f"{turn}{end}" for turn in TURNS for end in ("", "_earliest", "_latest")),
                *(f"peak_growth_{end}" for end in ("date", "points_a_day", "low", "high")),
                *("peak_cover_percent", "peak_canopy_cm2"),
            ),
            "",
        ]
    )
    for each in seasons:
        values = (each.labels.get(name, "") for name in labels)
        cells: list[object] = [text_cells(each.node, each.region, each.measured_on, *values)]
        cells += [each.first, each.last, each.days, figure]
        for turn in each.turns.values():
            cells += dataclasses.astuple(turn) if turn else [""] * 3
        if growth := each.peak_growth:
            cells += [growth.date, *(f"{r:.3f}" for r in (growth.rate, growth.low, growth.high))]
        else:
            cells += [""] * 4
        cells += [number_cell(each.peak_cover_percent, 2), number_cell(each.peak_canopy_cm2, 1)]
        yield ",".join(map(str, cells)) + END


def _stretches(plot: Plot) -> Iterator[list[PlotDay]]:
    for _, run in itertools.groupby(plot.days, lambda each: (each.day.curve_part, each.labels)):
        days = list(run)
        is_long = (days[-1].day.date - days[0].day.date).days > _MOST_DAYS
        years = itertools.groupby(days, lambda each: each.day.date.year)
        yield from (list(year) for _, year in years) if is_long else [days]


def _season(plot: Plot, days: list[PlotDay], figure: str) -> Season:
    chosen, cover = _series(days, figure), _series(days, "cover_percent")
    turns: list[Estimate | None] = [None] * len(TURNS)
    growth = None
    if len(cover.days) >= LEAST_DAYS:
        points = turning_points(*cover)
        growth = PeakGrowth(_date(points.peak_rate_day), *points.peak_rate)
    if len(chosen.days) >= LEAST_DAYS:
        points = points if figure == "cover_percent" else turning_points(*chosen)
        turns = [*points.rising, *points.falling]
    areas = _series(days, "canopy_cm2").values
    return Season(
        *(plot.node, plot.region, " and ".join(sorted({each.source_of(figure) for each in days}))),
        labels=days[0].labels,
        first=days[0].day.date,
        last=days[-1].day.date,
        days=len(days),
        turns={
            name: DateRange(*map(_date, turn)) if turn else None
            for name, turn in zip(TURNS, turns, strict=True)
        },
        peak_growth=growth,
        peak_cover_percent=float(cover.values.max()),
        peak_canopy_cm2=float(areas.max()) if len(areas) else None,
    )


def _series(days: list[PlotDay], figure: str) -> _Series:
    known = [each.day for each in days if getattr(each.day, figure) is not None]
    numbers = np.array([day.date.toordinal() for day in known], float)
    return _Series(numbers, np.array([getattr(day, figure) for day in known]))


def _date(day: float) -> datetime.date:
    return datetime.date.fromordinal(round(day))
