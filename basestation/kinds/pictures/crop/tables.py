"""The tidy tables of all cameras: a row for each region and frame, or each region and day."""

from collections.abc import Callable, Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from basestation.kinds.pictures.crop import columns, curves
from basestation.kinds.pictures.crop.flags import flag_names
from basestation.kinds.pictures.crop.history import History
from basestation.kinds.pictures.crop.measurements import DAILY_FIGURES, MEASUREMENTS
from basestation.kinds.pictures.crop.readings import with_sources
from basestation.kinds.pictures.crop.regions import Region
from basestation.kinds.pictures.crop.schema import ORIGINAL, RECONSTRUCTION
from basestation.kinds.pictures.table import models_of
from basestation.store.label_history import LabelHistory, label_histories, label_names
from basestation.store.labels import SiteLabels
from basestation.store.nodes import nodes_and_kinds
from basestation.support import bulk_cells as cells
from basestation.support.spreadsheets import END, number_cell, text_cells
from basestation.support.times import ALWAYS, Span
from node.protocol.envelope import PICTURE

_ROWS_AT_ONCE = 10_000
_TIME_GUESSED = 256  # above the bits of `Flag`


class _Subject(NamedTuple):
    node: str
    history: History
    region: Region
    site: SiteLabels
    labels: LabelHistory
    label_names: list[str]
    span: Span

    def keys_at(self, time: float) -> str:
        own = self.labels.of(self.region.key, time)
        values = (own.get(name, "") for name in self.label_names)
        return text_cells(self.node, self.region.name, self.region.measured_on, *values)


Rows = Callable[[Connection, _Subject], Iterator[str]]
"""Each string holds whole rows."""


def frames_csv(
    db: Connection, site: SiteLabels, nodes: Sequence[str] | None = None, span: Span = ALWAYS
) -> Iterator[str]:
    return _table(db, site, nodes, span, columns.FRAMES, _frame_rows)


def daily_csv(
    db: Connection, site: SiteLabels, nodes: Sequence[str] | None = None, span: Span = ALWAYS
) -> Iterator[str]:
    return _table(db, site, nodes, span, columns.DAILY, _daily_rows)


def _table(
    db: Connection,
    site: SiteLabels,
    nodes: Sequence[str] | None,
    span: Span,
    names: Sequence[str],
    rows: Rows,
) -> Iterator[str]:
    histories = label_histories(db, site)
    labels = label_names(histories.values())
    yield text_cells(*columns.KEYS, *labels, *names) + END
    for node_id, node, kind in nodes_and_kinds(db, nodes):
        history = History(db, node_id)
        for region in history.regions if kind == PICTURE else ():
            yield from rows(
                db, _Subject(node, history, region, site, histories[node], labels, span)
            )


def _frame_rows(db: Connection, subject: _Subject) -> Iterator[str]:
    every, all_sources, models = with_sources(db, subject.region.ids, *subject.span)
    events, starts = subject.history.events(subject.region), subject.labels.starts
    for first in range(0, len(every), _ROWS_AT_ONCE):
        curve, sources = (each[first : first + _ROWS_AT_ONCE] for each in (every, all_sources))
        times, flags = curve["captured"], subject.history.flagged(curve)["flags"]
        periods = np.searchsorted(starts, times, "right") - 1
        hues = ~np.isnan(curve["rcc"]) * (1 + curve["hues_of_original"])
        yield cells.join_rows(
            [
                cells.choices(periods, lambda period: subject.keys_at(starts[period])),
                *(cells.times(times, zone) for zone in (None, subject.site.zone)),
                cells.numbers(sources["sequence"], 0),
                *(cells.numbers(each.of(curve), each.decimals) for each in MEASUREMENTS),
                cells.choices(flags + _TIME_GUESSED * sources["time_guessed"], _flag_cells),
                cells.numbers(sources["error"], 1),
                cells.choices(sources["model"], lambda model: text_cells(models[model])),
                cells.choices(curves.parts_of(curve, events), str),
                cells.choices(hues, ("", RECONSTRUCTION, ORIGINAL).__getitem__),
            ]
        )


def _daily_rows(db: Connection, subject: _Subject) -> Iterator[str]:
    history, region, site = subject.history, subject.region, subject.site
    days, curve = history.span(region, site, subject.labels, *subject.span)
    if not days:
        return
    models = doubts = [""] * len(days)
    if region.measured_on == RECONSTRUCTION:
        by_day = list(curves.split_days(curve, site.zone).values())
        models = [text_cells(" ".join(models_of(db, each["frame_id"].tolist()))) for each in by_day]
        if region.is_drawn:
            doubts = [number_cell(history.doubt_of_day(region, each), 1) for each in by_day]

    def numbers(key: str, decimals: int) -> np.ndarray:
        return cells.numbers(np.array([getattr(day, key) for day in days], float), decimals)

    yield cells.join_rows(
        [
            cells.texts([f"{subject.keys_at(day.time)},{day.date}" for day in days]),
            *(numbers(key, 0) for key in ("frames", "left_out")),
            *(numbers(each.key, each.decimals) for each in DAILY_FIGURES),
            cells.texts(models),
            *(numbers("canopy_cm2", 1), numbers("frames_90", 0), numbers("curve_part", 0)),
            cells.texts([text_cells(d.break_cause, d.day_notes, d.hues_measured_on) for d in days]),
            cells.texts(doubts),
        ]
    )


def _flag_cells(bits: int) -> str:
    time_guessed, flags = divmod(bits, _TIME_GUESSED)
    return f"{int(not flags)},{' '.join(flag_names(flags) + ['time_guessed'] * time_guessed)}"
