"""The mean and standard error of a figure, for each value of a label and each day."""

import collections
import dataclasses
import datetime
import math
import re
import statistics
from collections.abc import Iterator, Sequence
from typing import Literal

from basestation.kinds.pictures.crop.schema import ORIGINAL
from basestation.kinds.pictures.trial.plots import FIGURES, Plot, PlotDay
from basestation.support.spreadsheets import END, number_cell, text_cells
from node.errors import SparsefieldError

BUILT_IN = ("node", "region")
"""What plots can be grouped by, beside their labels."""

LEFT_OUT = "-"
"""As a label's value, it keeps a region such as a grey card out of the comparison."""

Unit = Literal["region", "camera"]


@dataclasses.dataclass(frozen=True)
class Mean:
    date: datetime.date
    n: int
    mean: float
    standard_error: float | None
    """The sample's standard deviation over √n. None if n is 1."""
    after_break: bool
    """Whether a plot in it has had a break since the day before."""
    estimated: bool
    """Whether a value in it was read on reconstructions, and not on originals."""


@dataclasses.dataclass(frozen=True)
class Group:
    value: str
    days: list[Mean]


@dataclasses.dataclass(frozen=True)
class Comparison:
    by: str
    figure: str
    unit: Unit
    groups: list[Group]


def compare(plots: Sequence[Plot], by: str, figure: str, unit: Unit = "region") -> Comparison:
    """With the `unit` camera, a camera's regions in one group are averaged and count once."""
    if figure not in FIGURES:
        raise SparsefieldError(f"there is no figure {figure!r}: choose from {', '.join(FIGURES)}")
    samples: dict[str, dict[datetime.date, dict[object, list[float]]]] = {}
    broken, estimated = set(), set()
    for plot, value, each in _members(plots, by):
        if (number := getattr(day := each.day, figure)) is not None:
            of_day = samples.setdefault(value, {}).setdefault(day.date, {})
            of_day.setdefault(plot.node if unit == "camera" else id(plot), []).append(number)
            broken |= {(value, day.date)} if day.break_cause else set()
            estimated |= {(value, day.date)} if each.source_of(figure) != ORIGINAL else set()
    groups = [
        Group(
            value,
            [
                _mean(d, list(days[d].values()), (value, d) in broken, (value, d) in estimated)
                for d in sorted(days)
            ],
        )
        for value, days in sorted(samples.items(), key=lambda each: _natural(each[0]))
    ]
    return Comparison(by, figure, unit, groups)


def means_csv(comparison: Comparison) -> Iterator[str]:
    figure, decimals = comparison.figure, FIGURES[comparison.figure].decimals + 1
    names = ("date", "n", f"{figure}_mean", f"{figure}_se", "after_break", "estimated")
    yield text_cells(comparison.by, *names) + END
    for group in comparison.groups:
        for day in group.days:
            numbers = (number_cell(each, decimals) for each in (day.mean, day.standard_error))
            marks = int(day.after_break), int(day.estimated)
            cells = (text_cells(group.value), day.date, day.n, *numbers, *marks)
            yield ",".join(map(str, cells)) + END


def _members(plots: Sequence[Plot], by: str) -> Iterator[tuple[Plot, str, PlotDay]]:
    """A whole picture counts only on days when none of its regions does, or they count twice."""
    in_regions: dict[str, set[datetime.date]] = collections.defaultdict(set)
    for plot in sorted(plots, key=lambda plot: plot.is_whole):
        for each in plot.days:
            value = ({"node": plot.node, "region": plot.region} | each.labels).get(by)
            if (
                value
                and value != LEFT_OUT
                and not (plot.is_whole and each.day.date in in_regions[plot.node])
            ):
                in_regions[plot.node].add(each.day.date)
                yield plot, value, each


def _mean(
    date: datetime.date, units: list[list[float]], after_break: bool, estimated: bool
) -> Mean:
    values = list(map(statistics.fmean, units))
    count, mean = len(values), statistics.fmean(values)
    squares = sum((value - mean) ** 2 for value in values)
    error = math.sqrt(squares / (count - 1) / count) if count > 1 else None
    return Mean(date, count, mean, error, after_break, estimated)


def _natural(text: str) -> list[tuple[float, str]]:
    """So that 50 comes before 100."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", text)
    return [(float(part), "") if place % 2 else (0, part) for place, part in enumerate(parts)]
