"""Sensors' results and readings as CSV, a batch at a time."""

import dataclasses
import datetime
import io
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from sqlite3 import Connection

import numpy as np

from basestation.ect.flags import Flag
from basestation.ect.summaries import SUMMARY_COLUMNS, number, summary_rows
from basestation.kinds.capacitance.results import PROVENANCE, StoredBatch, read_batches
from basestation.kinds.capacitance.tomograms import on_newest_grid, permittivity_of
from basestation.store.label_history import label_histories, label_names
from basestation.store.labels import SiteLabels
from basestation.store.nodes import nodes_and_kinds
from basestation.support.spreadsheets import END, text_cells
from basestation.support.times import ALWAYS, Span, local, utc
from node.protocol.envelope import CAPACITANCE
from node.protocol.pairs import pair_names, usual_order

RESULTS = ("own_time", *SUMMARY_COLUMNS, "faulty_lines", *PROVENANCE)

_EACH = ("time_utc", "time_local", *RESULTS)
_WATER = ("water_content", "water_content_min", "water_content_max", "water_ml")
_DAILY = ("date", "readings", "left_out", "fraction", *_WATER)
_DOUBTFUL = (Flag.UNUSABLE | Flag.MISFIT).value

Rows = Callable[[Iterable[StoredBatch], datetime.tzinfo], Iterator[list[tuple[float, str]]]]
"""The time that decides each row's labels, and its other cells."""


def sensors_csv(
    db: Connection, site: SiteLabels, nodes: Sequence[str] | None = None, span: Span = ALWAYS
) -> Iterator[str]:
    """A row for each sensor and reading."""
    return _site_table(db, site, nodes, span, _EACH, _each_reading)


def daily_csv(
    db: Connection, site: SiteLabels, nodes: Sequence[str] | None = None, span: Span = ALWAYS
) -> Iterator[str]:
    """A row for each sensor and local day."""
    return _site_table(db, site, nodes, span, _DAILY, _each_day)


def batches_in(db: Connection, node_id: int, span: Span) -> Iterator[StoredBatch]:
    """Cut to the readings within the span: one batch of a slow logger's may cover days."""
    for stored in read_batches(db, node_id, span.since):
        within = (stored.times >= span.since) & (stored.times <= span.until)
        if within.any():
            yield stored if within.all() else stored.only(within)
        if stored.times[-1] > span.until:
            return


def result_cells(stored: StoredBatch) -> Iterator[str]:
    """The `RESULTS` of each reading."""
    results: Iterable[list[str]] = itertools.repeat(
        [""] * (len(SUMMARY_COLUMNS) - 1) + ["unsolved"]
    )
    if (summary := stored.summary) is not None:
        figures = (summary["fraction"], summary["water"], stored.volume_ml or 0.0)
        results = summary_rows(*figures, stored.health, summary["flags"])
    faults = itertools.chain([stored.batch.faults], itertools.repeat(0))
    rows = zip(stored.batch.stamps.tolist(), results, faults, stored.provenance(), strict=False)
    for stamp, result, count, provenance in rows:
        yield f"{number(stamp, 14)},{','.join(result)},{count},{provenance}"


def readings_by_form(db: Connection, node_id: int, span: Span) -> Iterator[Iterator[str]]:
    """Tables that `ect reconstruct` reads. A change of columns starts another."""
    batches = batches_in(db, node_id, span)
    for form, alike in itertools.groupby(
        batches, lambda s: (s.batch.values.shape[1], s.batch.named)
    ):
        yield _readings(*form, alike)


def tomograms_csv(db: Connection, node_id: int, span: Span, zone: datetime.tzinfo) -> Iterator[str]:
    """The stored ones, with a pixel's permittivity in each column."""
    for index, row in enumerate(on_newest_grid(db, node_id, span)):
        picture, line = permittivity_of(row), io.StringIO()
        if not index:
            names = (f"r{y}c{x}" for y, x in np.ndindex(picture.shape))
            yield ",".join(["time_utc", "time_local", *names]) + END
        np.savetxt(line, picture.reshape(1, -1), "%.4g", ",", END)
        yield f"{utc(row['time'])},{local(row['time'], zone)},{line.getvalue()}"


def _site_table(
    db: Connection,
    site: SiteLabels,
    nodes: Sequence[str] | None,
    span: Span,
    names: Sequence[str],
    rows: Rows,
) -> Iterator[str]:
    histories = label_histories(db, site)
    labels = label_names(histories.values())
    headings = (f"label_{name}" if name in _EACH + _DAILY else name for name in labels)
    yield text_cells("node", *headings, *names) + END
    for node_id, node, kind in nodes_and_kinds(db, nodes):
        if kind == CAPACITANCE:
            dated = histories[node]
            keys = {
                start: text_cells(node, *(dated.of(time=start).get(name, "") for name in labels))
                for start in dated.starts
            }
            for some in rows(batches_in(db, node_id, span), site.zone):
                yield "".join(f"{keys[dated.start_at(when)]},{row}{END}" for when, row in some)


def _each_reading(
    batches: Iterable[StoredBatch], zone: datetime.tzinfo
) -> Iterator[list[tuple[float, str]]]:
    for stored in batches:
        rows = zip(stored.times.tolist(), result_cells(stored), strict=True)
        yield [(when, f"{utc(when)},{local(when, zone)},{cells}") for when, cells in rows]


@dataclasses.dataclass
class _Day:
    readings: int = 0
    left_out: int = 0
    totals: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(3))
    driest: float = np.nan
    wettest: float = np.nan

    def add(self, summary: np.ndarray, volume_ml: float) -> None:
        sound = summary[summary["flags"] & _DOUBTFUL == 0]
        self.readings += len(sound)
        self.left_out += len(summary) - len(sound)
        fraction, water = (sound[name].sum(dtype=float) for name in ("fraction", "water"))
        self.totals += (fraction, water, water * volume_ml)
        self.driest = np.fmin.reduce(sound["water"], initial=self.driest)
        self.wettest = np.fmax.reduce(sound["water"], initial=self.wettest)

    def cells(self) -> str:
        fraction, water, total = self.totals / (self.readings or np.nan)
        figures = map(number, (fraction, water, self.driest, self.wettest, total))
        return f"{self.readings},{self.left_out},{','.join(figures)}"


def _each_day(
    batches: Iterable[StoredBatch], zone: datetime.tzinfo
) -> Iterator[list[tuple[float, str]]]:
    days: dict[str, _Day] = defaultdict(_Day)
    for stored in batches:
        if stored.summary is not None:
            seconds, each = np.unique(stored.times.round(3) // 1, return_inverse=True)
            dates = np.array([local(second, zone)[:10] for second in seconds.tolist()])[each]
            for date in set(dates.tolist()):
                days[date].add(stored.summary[dates == date], stored.volume_ml or 0.0)
    noons = {d: datetime.datetime.fromisoformat(f"{d}T12").replace(tzinfo=zone) for d in days}
    yield [(noons[date].timestamp(), f"{date},{days[date].cells()}") for date in sorted(days)]


def _readings(columns: int, named: bool, batches: Iterable[StoredBatch]) -> Iterator[str]:
    numbered = [f"reading{column + 1}" for column in range(columns)]
    yield (",".join(["time_utc", *(pair_names(usual_order(columns)) if named else numbered)]) + END)
    row = "%s" + ",%.8g" * columns + END
    for stored in batches:
        rows = zip(stored.times.tolist(), stored.batch.values.tolist(), strict=True)
        yield "".join(row % (utc(when), *values) for when, values in rows)
