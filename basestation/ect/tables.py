"""Reading users' files: readings, sensitivity matrices, snapshots and bases."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy

from basestation.ect.calibration import Calibration, arrange
from basestation.ect.sensor import Sensor
from node.capacitance import fields
from node.capacitance.files import load_array, readings_in
from node.capacitance.rows import RowParser
from node.errors import SparsefieldError
from node.protocol.pairs import usual_counts

log = logging.getLogger(__name__)

MAX_FRAMES = 500_000
MAX_FILE_BYTES = 1_000_000_000
_BLOCK_LINES = 2000


@dataclass(frozen=True)
class Readings:
    values: np.ndarray
    """[frames, pairs] in upper order, NaN where missing."""
    stamps: np.ndarray
    """[frames]: the file's time column in seconds, or NaN."""


def read_readings(path: Path, sensor: Sensor) -> Readings:
    """CSV or other text, NPY or MAT. Rows that cannot be read are left out, with a warning."""
    counts = usual_counts([sensor.geometry.electrodes])
    _check_size(path)
    if path.suffix.lower() in (".npy", ".mat"):
        values, named = readings_in(read_array(path, counts), counts, path), False
        stamps = np.full(len(values), np.nan)
    else:
        values, stamps, named = _read_text(path, counts)
    if len(values) > MAX_FRAMES:
        raise SparsefieldError(f"{path}: it has over {MAX_FRAMES} frames; split it")
    try:
        return Readings(arrange(sensor, values, named), stamps)
    except SparsefieldError as error:
        raise SparsefieldError(f"{path}: {error}") from None


def read_calibration(sensor: Sensor, empty: Path, full: Path) -> Calibration:
    states = [read_readings(path, sensor).values for path in (empty, full)]
    try:
        return Calibration(sensor, *states)
    except SparsefieldError as error:
        raise SparsefieldError(f"{empty} and {full}: {error}") from None


def read_array(path: Path, sides: list[int]) -> np.ndarray:
    """All the numbers in a file. Of a MAT file's variables, the one with one of these `sides`."""
    _check_size(path)
    if path.suffix.lower() == ".npy":
        return load_array(path)
    if path.suffix.lower() == ".mat":
        return _read_mat(path, sides)
    lines = path.read_bytes().decode("utf-8-sig", "replace").splitlines()
    table = [fields.split(line.strip()) for line in lines if not fields.is_comment(line)]
    rows = [row for row in map(fields.numbers, table) if np.isfinite(row).sum() > len(row) / 2]
    if len({len(row) for row in rows}) != 1:
        raise SparsefieldError(f"{path}: it is not a table of numbers with rows of one length")
    return np.array(rows)


def pixels_inside(table: np.ndarray, sensor: Sensor, path: Path) -> np.ndarray:
    """[n, grid, grid], [n, grid²] or [n, pixels inside], or those transposed → [n, inside]."""
    inside = sensor.inside.ravel()
    if table.ndim == 3 and table.shape[1:] != sensor.inside.shape:
        table = np.moveaxis(table, -1, 0)
    if table.shape[-2:] == sensor.inside.shape:
        table = table.reshape(-1, inside.size)
    for way in (table, table.T) if table.ndim == 2 else ():
        if way.shape[1] in (inside.size, inside.sum()):
            chosen = np.asarray(way[:, inside] if way.shape[1] == inside.size else way, float)
            if not np.isfinite(chosen).all():
                raise SparsefieldError(f"{path}: some pixels inside the sensor are not numbers")
            return chosen
    sizes = " or ".join(map(str, sorted({inside.size, inside.sum()})))
    raise SparsefieldError(f"{path}: its shape is {table.shape}, but a picture has {sizes} pixels")


def read_pictures(path: Path, sensor: Sensor) -> np.ndarray:
    """[n, pixels inside]: snapshots, a basis, or the rows of a sensitivity matrix."""
    sides = [sensor.grid, sensor.inside.size, int(sensor.inside.sum())]
    return pixels_inside(read_array(path, sides), sensor, path)


def read_scene(path: Path, sensor: Sensor, most: int) -> np.ndarray:
    """[frames, n, n] permittivity. What is not a number, as outside a round sensor, is `low`."""
    array = read_array(path, [sensor.grid])
    pictures = array[None] if array.ndim == 2 else array
    square = pictures.ndim == 3 and pictures.shape[1] == pictures.shape[2] <= 1024
    if not (square and pictures.size and len(pictures) <= most):
        raise SparsefieldError(
            f"{path}: its shape is {array.shape}, not up to {most} frames of n × n, n up to 1024"
        )
    pictures = np.where(np.isnan(pictures), sensor.low, pictures).astype(np.float32)
    if not 1 <= pictures.min() <= pictures.max() <= 1e6:
        raise SparsefieldError(f"{path}: a relative permittivity is from 1 to a million")
    return pictures


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise SparsefieldError(f"{path}: it is over the limit of {MAX_FILE_BYTES} bytes; split it")


def _read_text(path: Path, counts: list[int]) -> tuple[np.ndarray, np.ndarray, bool]:
    faults: list[str] = []
    parser, lines, rows = RowParser(counts, faults.append), path.read_bytes().splitlines(), []
    if len(lines) > 2 * MAX_FRAMES:
        raise SparsefieldError(f"{path}: it has over {MAX_FRAMES} frames; split it")
    try:
        for start in range(0, len(lines), _BLOCK_LINES):
            rows += parser.parse(lines[start : start + _BLOCK_LINES])
    except SparsefieldError as error:
        raise SparsefieldError(f"{path}: {error}") from None
    if not rows and not faults:
        return _read_column(path, lines, counts)[None], np.array([np.nan]), False
    dropped = len(faults) - sum(np.isnan(row.values).any() for row in rows)
    if len(rows) <= dropped:
        raise SparsefieldError(f"{path}: {faults[0]}")
    if len({(len(row.values), row.named) for row in rows}) > 1:
        raise SparsefieldError(f"{path}: its columns change part of the way through")
    if faults:
        listed = "; ".join(faults[:3]) + ("; …" if len(faults) > 3 else "")
        log.warning("%s: %d faulty lines, %d frames kept: %s", path, len(faults), len(rows), listed)
    return np.array([row.values for row in rows]), np.array([r.stamp for r in rows]), rows[0].named


def _read_column(path: Path, lines: list[bytes], counts: list[int]) -> np.ndarray:
    """One frame with a value on each line, as MATLAB saves a vector."""
    values = fields.numbers([line.decode("utf-8-sig", "replace") for line in lines])
    values = values[np.isfinite(values)]
    if len(values) not in counts:
        raise SparsefieldError(
            f"{path}: it has no rows of {counts[0]} or {counts[1]} columns of numbers "
            "(text must be saved as UTF-8)"
        )
    return values


def _read_mat(path: Path, sides: list[int]) -> np.ndarray:
    try:
        with path.open("rb") as file:
            variables = scipy.io.loadmat(file)
    except NotImplementedError:
        raise SparsefieldError(f"{path}: save it in MATLAB with -v7, not -v7.3") from None
    except Exception as error:  # SciPy's errors for a damaged file share no narrower base.
        raise SparsefieldError(f"{path}: it is not a MAT file: {error}") from None
    arrays = {
        name: value
        for name, value in variables.items()
        if not name.startswith("__") and value.dtype.kind in "fiu"
    }
    fitting = {
        name: a for name, a in arrays.items() if set(a.shape) & set(sides) and 1 not in a.shape
    }
    fitting = (
        fitting or {name: a for name, a in arrays.items() if set(a.shape) & set(sides)} or arrays
    )
    if len(fitting) != 1:
        names = ", ".join(fitting) or "none"
        raise SparsefieldError(
            f"{path}: it must hold one fitting array of numbers, and has {names}"
        )
    (array,) = fitting.values()
    return array.toarray() if scipy.sparse.issparse(array) else array
