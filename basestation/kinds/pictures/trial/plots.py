"""The pieces of ground that a trial compares, each with its days and their labels."""

import dataclasses
from collections.abc import Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from basestation.kinds.pictures.crop.curves import Day
from basestation.kinds.pictures.crop.history import History
from basestation.kinds.pictures.crop.measurements import DAILY_FIGURES, HUE_FIGURES
from basestation.kinds.pictures.crop.regions import Region
from basestation.kinds.pictures.crop.schema import ORIGINAL, RECONSTRUCTION
from basestation.store.label_history import label_histories
from basestation.store.labels import Labels, SiteLabels
from basestation.store.nodes import nodes_and_kinds
from basestation.support.times import Span
from node.crop import FRAME
from node.protocol.envelope import PICTURE


class Figure(NamedTuple):
    title: str
    decimals: int


AXES = {each.key: each.axis for each in DAILY_FIGURES} | {"canopy_cm2": "Canopy area (cm²)"}
FIGURES = {
    each.key: Figure(
        f"{each.key}, estimate until import" if each.key in HUE_FIGURES else each.axis,
        each.decimals,
    )
    for each in DAILY_FIGURES
} | {"canopy_cm2": Figure(AXES["canopy_cm2"], 1)}
"""The fields of a `Day` that a trial can compare."""


class PlotDay(NamedTuple):
    day: Day
    labels: Labels
    measured_on: str

    def source_of(self, figure: str) -> str:
        """`original` or `reconstruction`."""
        is_estimate = figure in HUE_FIGURES and self.day.hues_measured_on == RECONSTRUCTION
        return RECONSTRUCTION if is_estimate else self.measured_on


@dataclasses.dataclass(frozen=True)
class Plot:
    node: str
    region: str
    days: list[PlotDay]
    """Those with usable frames."""

    @property
    def is_whole(self) -> bool:
        return self.region == FRAME


def read_plots(
    db: Connection, site: SiteLabels, span: Span, nodes: Sequence[str] | None = None
) -> Iterator[Plot]:
    """A region that is read in two ways has the original's figures on each day that has them."""
    labels = label_histories(db, site)
    for node_id, node, kind in nodes_and_kinds(db, nodes):
        history = History(db, node_id)
        by_key: dict[str, list[Region]] = {}
        for region in history.regions if kind == PICTURE else ():
            by_key.setdefault(region.key, []).append(region)
        for key, regions in by_key.items():
            by_date = {
                day.date: PlotDay(day, labels[node].of(key, day.time), region.measured_on)
                for region in sorted(regions, key=lambda each: each.measured_on == ORIGINAL)
                for day in history.span(region, site, labels[node], *span)[0]
                if day.frames
            }
            yield Plot(node, regions[0].name, [by_date[date] for date in sorted(by_date)])
