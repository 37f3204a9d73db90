"""The tidy tables of all cameras: a row for each region and frame, or each region and day."""

import csv
import datetime
import functools
import io
import itertools
import json
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from sqlite3 import Connection

from basestation.kinds.pictures.crop import columns, curves
from basestation.kinds.pictures.crop.regions import Region, list_regions
from basestation.kinds.pictures.crop.schema import ORIGINAL, flag_names
from basestation.store.frames import nodes_and_kinds
from basestation.store.labels import SiteLabels
from node.crop import excess_green
from node.protocol.envelope import PICTURE

Rows = Callable[[Connection, Region, datetime.tzinfo], Iterator[str]]

_ROWS_AT_ONCE = 2000
_END = csv.excel.lineterminator
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)\s*[-+=@]")
_DAILY_DECIMALS = (2, 3, 4, 5, 5, 2)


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
    rows = db.execute(
        """SELECT r.captured, sequence, cover, gcc, brightness, flags, timing, error, model
        FROM readings r JOIN frames f ON f.id = r.frame_id JOIN pictures p ON p.frame_id = f.id
        WHERE region_id IN (SELECT value FROM json_each(?)) ORDER BY r.captured, r.frame_id""",
        (json.dumps(region.ids),),
    ).fetchall()  # at once, as an open cursor would hold up the journal for a slow download
    for captured, sequence, cover, gcc, brightness, flags, timing, error, model in rows:
        when = datetime.datetime.fromtimestamp(int(captured), zone)
        yield (
            f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime(captured))},{when.isoformat()},"
            f"{sequence},{cover:.2f},{gcc:.5f},{excess_green(gcc, brightness):.2f},"
            f"{brightness:.1f},{_flag_cells(flags, timing == 'guess')},{error:.1f},{_cells(model)}"
        )


def _daily_rows(db: Connection, region: Region, zone: datetime.tzinfo) -> Iterator[str]:
    curve = curves.read_curve(db, region.ids)
    by_day = curves.split_days(curve, zone)
    for day in curves.summarise(curve, zone):
        date, frames, left_out, *figures = vars(day).values()
        cells = ",".join(
            "" if value is None else f"{value:.{decimals}f}"
            for value, decimals in zip(figures, _DAILY_DECIMALS, strict=True)
        )
        made_by = "" if region.measured_on == ORIGINAL else _models(db, by_day[date]["frame_id"])
        yield f"{date},{frames},{left_out},{cells},{made_by and _cells(made_by)}"


def _models(db: Connection, frame_ids: Iterable[int]) -> str:
    query = "SELECT DISTINCT model FROM json_each(?) CROSS JOIN pictures ON frame_id = value"
    return " ".join(model for (model,) in db.execute(query, (json.dumps([*map(int, frame_ids)]),)))


@functools.cache
def _flag_cells(flags: int, time_guessed: bool) -> str:
    return f"{int(not flags)},{' '.join(flag_names(flags) + ['time_guessed'] * time_guessed)}"


@functools.lru_cache(maxsize=64)
def _cells(*texts: str) -> str:
    """Users' text as part of a row. A spreadsheet would run a cell that starts like a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(f"'{text}" if _FORMULA.match(text) else text for text in texts)
    return line.getvalue().removesuffix(_END)
