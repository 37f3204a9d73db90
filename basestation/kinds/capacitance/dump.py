"""A sensor's readings, results and calibrations as ordinary files."""

import contextlib
import csv
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import numpy as np

from basestation.ect.health import Health
from basestation.ect.outputs import SUMMARY_COLUMNS, number, pair_names, summary_rows
from basestation.kinds.capacitance.calibrations import list_calibrations
from basestation.kinds.capacitance.results import PROVENANCE, StoredBatch, read_batches
from basestation.kinds.capacitance.tomograms import latest, permittivity_of, png_of
from basestation.store.database import snapshot
from basestation.store.nodes import node_name
from basestation.support.times import ALWAYS, Span, utc
from node.protocol.pairs import MAX_ELECTRODES, usual_order


def dump(db: Connection, node_id: int, folder: Path, span: Span = ALWAYS) -> int:
    """Returns the number of tomograms."""
    node = node_name(db, node_id)
    with snapshot(db):
        _write_readings(db, node_id, folder, span)
        with _table(folder / "calibrations.csv") as table:
            table.writerow(
                ["state", "valid_from_utc", "recorded_utc", "source", "frames", "values", "id"]
            )
            for c in list_calibrations(db, node):
                dates = (utc(c.valid_from), utc(c.recorded))
                values = " ".join(number(value, 9) for value in c.values)
                table.writerow([c.state, *dates, c.source, c.frames, values, c.id])
        return _write_tomograms(db, node_id, folder, span)


def _write_readings(db: Connection, node_id: int, folder: Path, span: Span) -> None:
    """readings.csv can be given to `ect reconstruct`. A change of columns starts another."""
    forms = itertools.groupby(
        read_batches(db, node_id, *span), lambda s: (s.batch.values.shape[1], s.batch.named)
    )
    with _table(folder / "summary.csv") as summary:
        summary.writerow(["time_utc", "own_time", *SUMMARY_COLUMNS, "faulty_lines", *PROVENANCE])
        for part, ((columns, named), batches) in enumerate(forms, 1):
            names = [f"reading{column + 1}" for column in range(columns)]
            with _table(folder / f"readings{f'-{part}' * (part > 1)}.csv") as readings:
                readings.writerow(
                    ["time_utc", *(pair_names(usual_order(columns)) if named else names)]
                )
                for stored in batches:
                    times = [utc(when) for when in stored.times]
                    values = stored.batch.values.tolist()
                    readings.writerows(
                        [when, *(f"{value:.8g}" for value in row)]
                        for when, row in zip(times, values, strict=True)
                    )
                    summary.writerows(_summary_lines(stored, times))


def _summary_lines(stored: StoredBatch, times: list[str]) -> Iterator[list[object]]:
    results: Iterable[list[str]] = [[""] * (len(SUMMARY_COLUMNS) - 1) + ["unsolved"]] * len(times)
    if (summary := stored.summary) is not None:
        bits = np.arange(MAX_ELECTRODES)
        dead, stuck = (summary[name][:, None] >> bits & 1 for name in ("dead", "stuck"))
        health = dead * Health.DEAD + stuck * Health.STUCK
        volume = stored.volume_ml or 0.0
        results = summary_rows(
            summary["fraction"], summary["water"], volume, health, summary["flags"]
        )
    for k, result in enumerate(results):
        own_time, faults = number(stored.batch.stamps[k], 14), stored.batch.faults * (not k)
        yield [times[k], own_time, *result, faults, *stored.provenance]


def _write_tomograms(db: Connection, node_id: int, folder: Path, span: Span) -> int:
    """tomograms.npy holds those on the newest one's grid, in the order of tomograms.csv."""
    rows = "FROM tomograms WHERE node_id = ? AND time BETWEEN ? AND ?"
    newest = latest(db, node_id)
    if newest is None:
        return 0
    alike = f"SELECT count(*) {rows} AND length(permittivity) = ?"
    (count,) = db.execute(alike, (node_id, *span, len(newest["permittivity"]))).fetchone()
    shape = (count, *permittivity_of(newest).shape)
    stack = np.lib.format.open_memmap(folder / "tomograms.npy", "w+", np.float32, shape)
    places, written = itertools.count(), 0
    with _table(folder / "tomograms.csv") as table:
        table.writerow(["file", "time_utc", "index"])
        for row in db.execute(f"SELECT * {rows} ORDER BY second", (node_id, *span)):
            name = utc(row["second"])[:19].replace("-", "").replace(":", "") + "Z.png"
            (folder / name).write_bytes(png_of(row))
            picture = permittivity_of(row)
            index = next(places) if picture.shape == shape[1:] else None
            if index is not None:
                stack[index] = picture
            table.writerow([name, utc(row["time"]), index])
            written += 1
    stack.flush()
    return written


@contextlib.contextmanager
def _table(path: Path) -> Iterator[Any]:
    with path.open("w", newline="", encoding="utf-8") as file:
        yield csv.writer(file)
