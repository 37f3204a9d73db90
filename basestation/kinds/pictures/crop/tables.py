"""The tidy tables of all cameras: a row for each region and frame, or each region and day."""

import csv
import datetime
import functools
import io
import itertools
import re
import time
from collections.abc import Callable, Iterator, Sequence
from sqlite3 import Connection

from basestation.kinds.pictures.crop import columns, curves
from basestation.kinds.pictures.crop.flags import flag_names
from basestation.kinds.pictures.crop.measurements import DAILY_FIGURES, MEASUREMENTS
from basestation.kinds.pictures.crop.readings import read_curve, with_pictures
from basestation.kinds.pictures.crop.regions import Region, list_regions
from basestation.kinds.pictures.crop.schema import ORIGINAL
from basestation.kinds.pictures.table import models_of
from basestation.store.labels import SiteLabels
from basestation.store.nodes import nodes_and_kinds
from node.protocol.envelope import PICTURE

Rows = Callable[[Connection, Region, datetime.tzinfo], Iterator[str]]

_ROWS_AT_ONCE = 2000
_END = csv.excel.lineterminator
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)\s*[-+=@]")


def frames_csv(
    db: Connection, site: SiteLabels, nodes: Sequence[str] | None = None
) -> Iterator[str]:
    return _table(db, site, nodes, columns.FRAMES, _frame_rows)


def daily_csv(
    db: Connection, site: SiteLabels, nodes: Sequence[str] | None = None
) -> Iterator[str]:
    return _table(db, site, nodes, columns.DAILY, _daily_rows)


def _table(
    db: Connection, site: SiteLabels, nodes: Sequence[str] | None, names: Sequence[str], rows: Rows
) -> Iterator[str]:
    labels, zone = site.label_names, site.zone
    yield _cells(*columns.KEYS, *labels, *names) + _END
    for node_id, node, kind in nodes_and_kinds(db, nodes):
        for region in list_regions(db, node_id) if kind == PICTURE else ():
            own = site.labels_of(node, region.name)
            key = _cells(node, region.name, region.measured_on, *(own.get(x, "") for x in labels))
            remaining = rows(db, region, zone)
            while some := list(itertools.islice(remaining, _ROWS_AT_ONCE)):
                yield "".join(f"{key},{row}{_END}" for row in some)


def _frame_rows(db: Connection, region: Region, zone: datetime.tzinfo) -> Iterator[str]:
    curve, pictures = with_pictures(db, region.ids)
    figures = ",".join(f"{{:.{each.decimals}f}}" for each in MEASUREMENTS)
    cells = map(figures.format, *(each.of(curve).tolist() for each in MEASUREMENTS))
    rows = zip(curve["captured"].tolist(), cells, curve["flags"].tolist(), pictures, strict=True)
    for captured, measured, flags, (sequence, timing, error, model) in rows:
        when = datetime.datetime.fromtimestamp(int(captured), zone)
        yield (
            f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime(captured))},{when.isoformat()},"
            f"{sequence},{measured},{_flag_cells(flags, timing == 'guess')},"
            f"{error:.1f},{_cells(model)}"
        )


def _daily_rows(db: Connection, region: Region, zone: datetime.tzinfo) -> Iterator[str]:
    curve = read_curve(db, region.ids)
    by_day = curves.split_days(curve, zone)
    for day in curves.summarise(curve, zone):
        cells = ",".join(
            "" if (value := getattr(day, each.key)) is None else f"{value:.{each.decimals}f}"
            for each in DAILY_FIGURES
        )
        frame_ids = by_day[day.date]["frame_id"].tolist()
        made_by = "" if region.measured_on == ORIGINAL else " ".join(models_of(db, frame_ids))
        yield f"{day.date},{day.frames},{day.left_out},{cells},{made_by and _cells(made_by)}"


@functools.cache
def _flag_cells(flags: int, time_guessed: bool) -> str:
    return f"{int(not flags)},{' '.join(flag_names(flags) + ['time_guessed'] * time_guessed)}"


@functools.lru_cache(maxsize=64)
def _cells(*texts: str) -> str:
    """Users' text as part of a row. A spreadsheet would run a cell that starts like a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(f"'{text}" if _FORMULA.match(text) else text for text in texts)
    return line.getvalue().removesuffix(_END)
