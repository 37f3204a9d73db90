"""Writing tomograms, readings and summaries as files."""

import contextlib
import csv
import dataclasses
import datetime
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from basestation.ect import figures
from basestation.ect.sensor import Sensor
from basestation.ect.solver import Tomograms
from basestation.ect.summaries import SUMMARY_COLUMNS, summary_rows, time_cell
from basestation.ect.water import mean_water, volume_ml, water_content
from basestation.ect.writers import WRITERS, Series
from node.errors import SparsefieldError
from node.protocol.pairs import pair_names
from node.support.files import replacing

Blocks = Callable[[], Iterator[tuple[np.ndarray, Tomograms]]]
"""Solves from the start, and gives each block's stamps and tomograms."""


@dataclasses.dataclass(frozen=True)
class Outputs:
    pictures: Sequence[Path]
    summary: Path | None = None
    quantity: str = "permittivity"
    baseline: int | None = None
    zone: datetime.tzinfo | None = None

    @property
    def paths(self) -> list[Path]:
        return [*self.pictures, *filter(None, [self.summary])]

    def write(self, sensor: Sensor, frames: int, blocks: Blocks, timed: bool = True) -> None:
        """No file is replaced unless all are whole. An array gets a file of times beside it."""
        convert, scale = conversion(sensor, self.quantity)
        zero = None if self.baseline is None else convert(_frame(blocks, self.baseline, frames))
        if zero is not None:
            reach = scale.highest - scale.lowest
            scale = figures.Scale(f"change in {scale.label}", -reach, reach, "RdBu")
        series, start = Series(frames, sensor.grid, scale, self.zone), 0
        wet = dataclasses.replace(sensor, soil=sensor.soil or self.quantity == "water")
        with contextlib.ExitStack() as files:
            writers = [
                WRITERS[path.suffix.lower()](_draft(files, path, "wb"), series)
                for path in self.pictures
            ]
            summary = self.summary and _table(files, self.summary, *SUMMARY_COLUMNS)
            times = [_table(files, path) for path in times_beside(self.pictures) if timed]
            for stamps, tomograms in blocks():
                values = convert(tomograms.permittivity)
                for writer in writers:
                    writer.add(start, stamps, values if zero is None else values - zero)
                keys = list(enumerate(map(time_cell, stamps.tolist()), start))
                for table in times:
                    table.writerows(keys)
                if summary:
                    rows = zip(keys, _summaries(wet, tomograms), strict=True)
                    summary.writerows([*key, *row] for key, row in rows)
                start += len(stamps)


def times_beside(paths: Iterable[Path]) -> set[Path]:
    untimed = (path for path in paths if not WRITERS[path.suffix.lower()].shows_times)
    return {path.with_suffix(".times.csv") for path in untimed}


def check_outputs(paths: Sequence[Path], inputs: Iterable[Path | None] = ()) -> None:
    for path in paths:
        if path.suffix.lower() not in WRITERS:
            raise SparsefieldError(f"{path}: the name must end in {', '.join(WRITERS)}")
    given = {path.resolve() for path in inputs if path}
    for path in (*paths, *times_beside(paths)):
        if path.resolve() in given:
            raise SparsefieldError(f"{path}: that would overwrite an input or another output")
        given.add(path.resolve())
        path.parent.mkdir(parents=True, exist_ok=True)


def conversion(
    sensor: Sensor, quantity: str
) -> tuple[Callable[[np.ndarray], np.ndarray], figures.Scale]:
    """From permittivity to "permittivity", "fraction" or "water", and the scale of that."""
    if quantity == "fraction":
        span = sensor.high - sensor.low
        return lambda values: (values - sensor.low) / span, figures.Scale("phase fraction", 0, 1)
    if quantity == "water":
        dry, wet = water_content(sensor, np.array([sensor.low, sensor.high])).tolist()
        scale = figures.Scale("water content, m3/m3", dry, max(wet, dry + 0.01), "YlGnBu")
        return lambda values: water_content(sensor, values), scale
    return np.asarray, figures.permittivity_scale(sensor.low, sensor.high)


def write_frames(path: Path, frames: np.ndarray, scale: figures.Scale, stamps: np.ndarray) -> None:
    with path.open("wb") as file:
        series = Series(len(frames), frames.shape[1], scale)
        WRITERS[path.suffix.lower()](file, series).add(0, stamps, frames)


def write_readings(
    path: Path, sensor: Sensor, readings: np.ndarray, times: np.ndarray | None = None
) -> None:
    names = pair_names(sensor.geometry.pairs + 1)
    formats = ["%.8g"] * len(names)
    if times is not None:
        names, formats = ["t", *names], ["%.14g", *formats]
        readings = np.column_stack([times, readings])
    np.savetxt(path, np.atleast_2d(readings), formats, ",", header=",".join(names), comments="")


def _frame(blocks: Blocks, index: int, frames: int) -> np.ndarray:
    pictures = (picture for _, solved in blocks() for picture in solved.permittivity)
    if not 0 <= index < frames:
        raise SparsefieldError(f"the baseline must be a frame from 0 to {frames - 1}")
    picture = next(itertools.islice(pictures, index, None))
    if np.isnan(picture).all():
        raise SparsefieldError(f"frame {index} is unusable, so it cannot be the baseline")
    return picture


def _summaries(sensor: Sensor, solved: Tomograms) -> Iterator[list[str]]:
    water = mean_water(sensor, solved.permittivity)
    return summary_rows(solved.fraction, water, volume_ml(sensor), solved.health, solved.flags)


def _draft(files: contextlib.ExitStack, path: Path, mode: str, **options: Any) -> Any:
    return files.enter_context(files.enter_context(replacing(path)).open(mode, **options))


def _table(files: contextlib.ExitStack, path: Path, *columns: str) -> Any:
    table = csv.writer(_draft(files, path, "w", newline="", encoding="utf-8"))
    table.writerow(["frame", "t", *columns])
    return table
