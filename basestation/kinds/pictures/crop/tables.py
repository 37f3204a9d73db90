"""The tidy tables of all cameras: a row for each region and frame, or each region and day."""

import datetime
import functools
import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from basestation.kinds.pictures.crop import columns, curves
from basestation.kinds.pictures.crop.flags import flag_names
from basestation.kinds.pictures.crop.history import History
from basestation.kinds.pictures.crop.measurements import DAILY_FIGURES, MEASUREMENTS
from basestation.kinds.pictures.crop.readings import with_pictures
from basestation.kinds.pictures.crop.regions import Region
from basestation.kinds.pictures.crop.schema import ORIGINAL, RECONSTRUCTION
from basestation.kinds.pictures.table import models_of
from basestation.store.label_history import LabelHistory, label_histories, label_names
from basestation.store.labels import SiteLabels
from basestation.store.nodes import nodes_and_kinds
from basestation.support.spreadsheets import END, number_cell, text_cells
from basestation.support.times import ALWAYS, Span
from node.protocol.envelope import PICTURE

_ROWS_AT_ONCE = 2000


class _Subject(NamedTuple):
    history: History
    region: Region
    site: SiteLabels
    labels: LabelHistory
    span: Span


Rows = Callable[[Connection, _Subject], Iterator[tuple[float, str]]]
"""The time that decides each row's labels, and its other cells."""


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
        history, dated = History(db, node_id), histories[node]
        for region in history.regions if kind == PICTURE else ():
            remaining = rows(db, _Subject(history, region, site, dated, span))
            for start, of_period in _by_period(remaining, dated):
                own = dated.of(region.key, start)
                values = (own.get(label, "") for label in labels)
                key = text_cells(node, region.name, region.measured_on, *values)
                while some := list(itertools.islice(of_period, _ROWS_AT_ONCE)):
                    yield "".join(f"{key},{row}{END}" for _, row in some)


def _by_period(
    rows: Iterator[tuple[float, str]], labels: LabelHistory
) -> Iterator[tuple[float, Iterator[tuple[float, str]]]]:
    return itertools.groupby(rows, lambda row: labels.start_at(row[0]))


def _frame_rows(db: Connection, subject: _Subject) -> Iterator[tuple[float, str]]:
    history, region, site, _, span = subject
    curve, pictures = with_pictures(db, region.ids, *span)
    curve, zone = history.flagged(curve), site.zone
    parts = curves.parts_of(curve, history.events(region)).tolist()
    figures = ",".join(f"{{:.{each.decimals}f}}" for each in MEASUREMENTS)
    cells = map(figures.format, *(each.of(curve).tolist() for each in MEASUREMENTS))
    rows = zip(curve[["captured", "flags", "rcc"]].tolist(), cells, parts, pictures, strict=True)
    for (captured, flags, rcc), measured, part, (sequence, timing, error, model, exact) in rows:
        when = datetime.datetime.fromtimestamp(int(captured), zone)
        yield (
            captured,
            (
                f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime(captured))},{when.isoformat()},"
                f"{sequence},{measured.replace('nan', '')},{_flag_cells(flags, timing == 'guess')},"
                f"{error:.1f},{text_cells(model)},{part},"
                f"{'' if math.isnan(rcc) else ORIGINAL if exact else RECONSTRUCTION}"
            ),
        )


def _daily_rows(db: Connection, subject: _Subject) -> Iterator[tuple[float, str]]:
    history, region, site, labels, span = subject
    days, curve = history.span(region, site, labels, *span)
    by_day = curves.split_days(curve, site.zone)
    for day in days:
        cells = ",".join(number_cell(getattr(day, d.key), d.decimals) for d in DAILY_FIGURES)
        frame_ids = by_day[day.date]["frame_id"].tolist()
        made_by = "" if region.measured_on == ORIGINAL else " ".join(models_of(db, frame_ids))
        yield (
            day.time,
            (
                f"{day.date},{day.frames},{day.left_out},{cells},{text_cells(made_by)},"
                f"{number_cell(day.canopy_cm2, 1)},{day.frames_90},{day.curve_part},"
                f"{text_cells(day.break_cause, day.day_notes)}"
            ),
        )


@functools.cache
def _flag_cells(flags: int, time_guessed: bool) -> str:
    return f"{int(not flags)},{' '.join(flag_names(flags) + ['time_guessed'] * time_guessed)}"
