"""The crop measurements. Each is declared here alone: the tables, the API, the page's charts and
Home Assistant are made from this list.
"""

import dataclasses
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from node.crop import excess_green

_LEAST_COVER = 0.5  # per cent, under which a relative rate is only noise

Summary = Callable[[np.ndarray], np.ndarray]
"""From a row of values for each day, to a figure for each. NaN stands for none, in both."""


@dataclasses.dataclass(frozen=True)
class Daily:
    """A figure for each local day, from its usable frames."""

    key: str
    axis: str
    """Its title in a figure."""
    decimals: int
    summary: Summary
    slope_of: Callable[[np.ndarray], np.ndarray] | None = None
    """With this the figure is a rate: the slope of this function of the days' summaries."""
    chart: tuple[str, str, int] | None = None
    """Its chart's title, note and decimals."""
    screened: bool = False
    """Whether it is of only those frames that PhenoCam would keep."""


@dataclasses.dataclass(frozen=True)
class Measurement:
    key: str
    """Its column in the tables, and its field in the API."""
    title: str
    decimals: int
    of: Callable[[np.ndarray], np.ndarray]
    """Its values, from a `CURVE`. NaN where a frame lacks one."""
    daily: tuple[Daily, ...] = ()
    unit: str = ""
    card: tuple[str, int] | None = None
    """Its label and decimals on a node's card."""
    entity: tuple[str, str, int] | None = None
    """Its key, name and decimals in Home Assistant."""
    is_hue: bool = False
    """No packet carries it, so it is an estimate until `import` has measured the original."""

    def listed(self, curve: np.ndarray, rounded: bool = True) -> list[float | None]:
        """For JSON, which has no NaN."""
        values = self.of(curve).round(self.decimals) if rounded else self.of(curve)
        return [None if math.isnan(value) else value for value in values.tolist()]


def _quantile(share: float) -> Summary:
    """As np.nanquantile, which takes a hundred times as long on short rows."""

    def of(values: np.ndarray) -> np.ndarray:
        ordered, last = np.sort(values), np.maximum(_count(values) - 1, 0)
        part, below = np.modf(share * last)
        rows, below = np.arange(len(values)), below.astype(int)
        low, high = ordered[rows, below], ordered[rows, np.minimum(below + 1, last)]
        return low + part * (high - low)

    return of


def _mean(values: np.ndarray) -> np.ndarray:
    counts = _count(values)
    return np.nansum(values, axis=1) / np.where(counts, counts, np.nan)


def _count(values: np.ndarray) -> np.ndarray:
    return np.count_nonzero(values == values, axis=1)


_median = _quantile(0.5)

MEASUREMENTS = (
    Measurement(
        "cover_percent",
        "canopy cover",
        decimals=2,
        of=operator.itemgetter("cover"),
        daily=(
            Daily(
                "cover_percent",
                "Canopy cover (%)",
                2,
                _median,
                chart=("Canopy cover", "%, daily median", 1),
            ),
            Daily(
                "growth_points_a_day",
                "Growth (points of cover a day)",
                3,
                _median,
                np.asarray,
                ("Growth", "points of cover a day", 2),
            ),
            Daily(
                "relative_growth_a_day",
                "Relative growth (a day)",
                4,
                _median,
                lambda cover: np.log(np.where(cover >= _LEAST_COVER, cover, np.nan)),
            ),
        ),
        unit="%",
        card=("Cover", 1),
        entity=("cover", "Canopy cover", 1),
    ),
    Measurement(
        "gcc",
        "greenness (GCC)",
        decimals=5,
        of=operator.itemgetter("gcc"),
        daily=(
            Daily("gcc_mean", "GCC, daily mean", 5, _mean),
            Daily(
                "gcc_90",
                "GCC, daily 90th percentile",
                5,
                _quantile(0.9),
                chart=("Greenness", "GCC, daily 90th percentile", 4),
                screened=True,
            ),
        ),
        card=("GCC", 3),
        entity=("gcc", "Greenness (GCC)", 4),
    ),
    Measurement(
        "exg",
        "excess green",
        decimals=2,
        of=lambda curve: excess_green(curve["gcc"], curve["brightness"]),
        daily=(
            Daily(
                "exg",
                "Excess green (grey levels)",
                2,
                _mean,
                chart=("Excess green", "daily mean", 1),
            ),
        ),
        entity=("exg", "Excess green", 1),
    ),
    Measurement("brightness", "brightness", decimals=1, of=operator.itemgetter("brightness")),
    Measurement(
        "canopy_gcc",
        "leaf greenness",
        decimals=4,
        of=operator.itemgetter("canopy_gcc"),
        is_hue=True,
        daily=(
            Daily(
                "canopy_gcc",
                "GCC of the canopy alone",
                4,
                _median,
                chart=("Leaf greenness", "GCC of canopy alone, estimated until import", 3),
            ),
        ),
    ),
    Measurement(
        "rcc",
        "redness (RCC)",
        decimals=5,
        of=operator.itemgetter("rcc"),
        is_hue=True,
        daily=(
            Daily("rcc_mean", "RCC, daily mean", 5, _mean),
            Daily(
                "rcc_90",
                "RCC, daily 90th percentile",
                5,
                _quantile(0.9),
                chart=("Redness", "RCC, daily 90th percentile, estimated until import", 4),
                screened=True,
            ),
        ),
    ),
)
DAILY_FIGURES = tuple(daily for each in MEASUREMENTS for daily in each.daily)
HUE_FIGURES = {daily.key for each in MEASUREMENTS if each.is_hue for daily in each.daily}


def with_fields(declared: tuple[Daily | Measurement, ...], hint: object) -> Any:
    """A base for a dataclass, so that the API's description names each field."""
    fields = [(each.key, hint) for each in declared]
    return dataclasses.make_dataclass("Figures", fields, frozen=True, kw_only=True)
