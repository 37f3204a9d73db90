"""A sensor's readings, results and calibrations as ordinary files."""

import contextlib
import csv
import itertools
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection
from typing import Any, TextIO

import numpy as np

from basestation.ect.summaries import number
from basestation.kinds.capacitance.calibrations import list_calibrations
from basestation.kinds.capacitance.tables import RESULTS, batches_in, readings_by_form, result_cells
from basestation.kinds.capacitance.tomograms import latest, permittivity_of, png_of
from basestation.store.database import snapshot
from basestation.store.nodes import node_name
from basestation.support.spreadsheets import END
from basestation.support.times import ALWAYS, Span, utc


def dump(db: Connection, node_id: int, folder: Path, span: Span = ALWAYS) -> int:
    """Returns the number of tomograms."""
    node = node_name(db, node_id)
    with snapshot(db):
        _write_readings(db, node_id, folder, span)
        with _table(folder / "calibrations.csv") as table:
            dated = ("valid_from_utc", "recorded_utc")
            table.writerow(["state", *dated, "source", "frames", "values", "id", "withdrawn"])
            for c in list_calibrations(db, node):
                dates = (utc(c.valid_from), utc(c.recorded))
                values = " ".join(number(value, 9) for value in c.values)
                table.writerow([c.state, *dates, c.source, c.frames, values, c.id, c.withdrawn])
        return _write_tomograms(db, node_id, folder, span)


def _write_readings(db: Connection, node_id: int, folder: Path, span: Span) -> None:
    for part, lines in enumerate(readings_by_form(db, node_id, span), 1):
        with _text(folder / f"readings{f'-{part}' * (part > 1)}.csv") as file:
            file.writelines(lines)
    with _text(folder / "summary.csv") as file:
        file.write(",".join(["time_utc", *RESULTS]) + END)
        for stored in batches_in(db, node_id, span):
            rows = zip(stored.times.tolist(), result_cells(stored), strict=True)
            file.writelines(f"{utc(when)},{cells}{END}" for when, cells in rows)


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
    with _text(path) as file:
        yield csv.writer(file)


def _text(path: Path) -> TextIO:
    return path.open("w", newline="", encoding="utf-8")
