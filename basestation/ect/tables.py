"""Reading users' tables of numbers: sensitivity matrices, snapshots, bases and scenes."""

from pathlib import Path

import numpy as np
import scipy

from basestation.ect.sensor import Sensor
from node.capacitance import fields
from node.capacitance.arrays import load_array
from node.errors import SparsefieldError

MAX_FILE_BYTES = 1_000_000_000


def read_array(path: Path, sides: list[int]) -> np.ndarray:
    """All the numbers in a file. Of a MAT file's variables, the one with one of these `sides`."""
    check_size(path)
    if path.suffix.lower() == ".npy":
        return load_array(path)
    if path.suffix.lower() == ".mat":
        return _read_mat(path, sides)
    lines = path.read_bytes().decode("utf-8-sig", "replace").splitlines()
    if "".join(lines[:1]).lstrip().startswith("{"):
        raise SparsefieldError(
            f"{path}: it is a list in braces. Save it as a table with a row on each line and "
            'numbers such as 3.8e-6: in Mathematica, Export["matrix.csv", matrix]'
        )
    table = [
        fields.split(line.strip(), fewest_separators=1)
        for line in lines
        if not fields.is_comment(line)
    ]
    rows = [row for row in map(fields.numbers, table) if np.isfinite(row).sum() > len(row) / 2]
    if len({len(row) for row in rows}) != 1:
        raise SparsefieldError(f"{path}: it is not a table of numbers with rows of one length")
    return np.array(rows)


def pixels_inside(table: np.ndarray, sensor: Sensor, path: Path, hint: str = "") -> np.ndarray:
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
    raise SparsefieldError(
        f"{path}: its shape is {table.shape}, but a picture has {sizes} pixels{hint}"
    )


def read_pictures(path: Path, sensor: Sensor, hint: str = "") -> np.ndarray:
    """[n, pixels inside]: snapshots, a basis, or the rows of a sensitivity matrix."""
    sides = [sensor.grid, sensor.inside.size, int(sensor.inside.sum())]
    return pixels_inside(read_array(path, sides), sensor, path, hint)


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


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise SparsefieldError(f"{path}: it is over the limit of {MAX_FILE_BYTES} bytes; split it")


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
