"""Users' files of readings, read a block at a time."""

import contextlib
import itertools
import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple

import numpy as np

from basestation.ect.calibration import Calibration, arrange
from basestation.ect.sensor import Sensor
from basestation.ect.tables import check_size, read_array
from node.capacitance import fields
from node.capacitance.arrays import readings_in
from node.capacitance.following import date_order_in
from node.capacitance.places import lines_of
from node.capacitance.rows import RowParser
from node.capacitance.stamps import Stamps
from node.errors import SparsefieldError
from node.protocol.pairs import usual_counts

log = logging.getLogger(__name__)

MAX_FRAMES = 500_000
_OTHER_LINES = 1000  # of titles and totals
_BLOCK = 512


class Readings(NamedTuple):
    values: np.ndarray
    """[frames, pairs] in upper order, NaN where missing."""
    stamps: np.ndarray
    """[frames]: the file's time column in seconds, or NaN."""


class Recording:
    """Readings that have all been checked, and wait on disk to be solved."""

    def __init__(self, spool: IO[bytes], blocks: Iterator[Readings]) -> None:
        self._spool, self.frames = spool, 0
        for block in blocks:
            spool.write(np.column_stack(block).tobytes())
            self.frames, self._width = self.frames + len(block.values), block.values.shape[1] + 1

    def read(self, start: int, count: int) -> Readings:
        self._spool.seek(8 * self._width * start)
        table = np.frombuffer(self._spool.read(8 * self._width * count)).reshape(-1, self._width)
        return Readings(table[:, :-1], table[:, -1])

    def sample(self, count: int) -> np.ndarray:
        starts = range(0, self.frames, 1 + self.frames // count)
        return np.vstack([self.read(start, 1).values for start in starts])


@contextlib.contextmanager
def open_recording(
    path: Path, sensor: Sensor, date_order: str | None, scratch: Path
) -> Iterator[Recording]:
    with tempfile.TemporaryFile(dir=scratch) as spool:
        yield Recording(spool, _blocks(path, sensor, date_order, timed=True))


def read_readings(path: Path, sensor: Sensor, timed: bool = True) -> Readings:
    """CSV or other text, NPY or MAT. Rows that cannot be read are left out, with a warning."""
    return Readings(*map(np.concatenate, zip(*_blocks(path, sensor, None, timed), strict=True)))


def read_calibration(sensor: Sensor, empty: Path | None, full: Path | None) -> Calibration:
    states = [read_readings(p, sensor, timed=False).values if p else None for p in (empty, full)]
    try:
        return Calibration(sensor, *states)
    except SparsefieldError as error:
        names = " and ".join(str(path) for path in (empty, full) if path)
        raise SparsefieldError(f"{names or sensor.name}: {error}") from None


def _blocks(path: Path, sensor: Sensor, date_order: str | None, timed: bool) -> Iterator[Readings]:
    counts = usual_counts([sensor.geometry.electrodes])
    check_size(path)
    try:
        if path.suffix.lower() in (".npy", ".mat"):
            table = readings_in(read_array(path, counts), counts, path)
            _check_length(len(table))
            for start in range(0, len(table), _BLOCK):
                values = arrange(sensor, table[start : start + _BLOCK])
                yield Readings(values, np.full(len(values), np.nan))
        else:
            with path.open("rb") as file:
                stamps = Stamps(date_order, lambda: date_order_in(file)) if timed else None
                yield from _text_blocks(file, sensor, stamps)
    except SparsefieldError as error:
        raise SparsefieldError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None


def _text_blocks(file: BinaryIO, sensor: Sensor, stamps: Stamps | None) -> Iterator[Readings]:
    filled = (sum(not line.isspace() for line in lines) for lines in lines_of(file))
    for so_far in itertools.accumulate(filled):
        _check_length(so_far - _OTHER_LINES)
    faults, kept, forms = _Faults(), 0, set()
    parser = RowParser(usual_counts([sensor.geometry.electrodes]), faults.add, stamps)
    for lines in lines_of(file):
        if rows := parser.parse_to_end(lines):
            forms |= {(len(row.values), row.named) for row in rows}
            if len(forms) > 1:
                raise SparsefieldError("its columns change part of the way through")
            _check_length(kept := kept + len(rows))
            values = arrange(sensor, np.array([row.values for row in rows]), rows[0].named)
            yield Readings(values, np.array([row.stamp for row in rows]))
    if not kept and not faults.count:
        yield Readings(arrange(sensor, _read_column(file, list(parser.counts))), np.array([np.nan]))
    elif kept <= parser.dropped:
        raise SparsefieldError(faults.first[0])
    elif faults.count:
        listed = "; ".join(faults.first) + "; …" * (faults.count > len(faults.first))
        log.warning(
            "%s: %d faulty lines, %d frames kept: %s", file.name, faults.count, kept, listed
        )


class _Faults:
    def __init__(self) -> None:
        self.first: list[str] = []
        self.count = 0

    def add(self, reason: str) -> None:
        self.first, self.count = [*self.first, reason][:3], self.count + 1


def _check_length(frames: int) -> None:
    if frames > MAX_FRAMES:
        raise SparsefieldError(f"it has over {MAX_FRAMES} frames; split it")


def _read_column(file: BinaryIO, counts: list[int]) -> np.ndarray:
    """One frame with a value on each line, as MATLAB saves a vector."""
    lines = file.read(1 << 20).splitlines()
    values = fields.numbers([line.decode("utf-8-sig", "replace") for line in lines])
    values = values[np.isfinite(values)]
    if len(values) not in counts:
        raise SparsefieldError(
            f"it has no rows of {counts[0]} or {counts[1]} columns of numbers "
            "(text must be saved as UTF-8)"
        )
    return values
