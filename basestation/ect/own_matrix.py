"""A user's own sensitivity matrix, over pixels or over the elements of their mesh."""

from pathlib import Path

import numpy as np
import scipy

from basestation.ect.calibration import arrange
from basestation.ect.sensor import Sensor, inside_mask, pixel_centres
from basestation.ect.tables import read_array, read_pictures
from node.errors import SparsefieldError
from node.protocol.pairs import usual_counts

_SAMPLES = 512  # along a side


def read_sensitivity(path: Path, centres: Path | None, sensor: Sensor) -> np.ndarray:
    """[pairs, pixels inside]."""
    if centres:
        rows = _over_mesh(path, centres, sensor)
    else:
        hint = ". If it is over a mesh, give centres: a file with x and y of each element"
        rows = read_pictures(path, sensor, hint)
    try:
        matrix = arrange(sensor, rows.T).T
    except SparsefieldError:
        raise SparsefieldError(
            f"{path}: it has {len(rows)} maps, not one for each column of readings"
        ) from None
    if not (np.abs(matrix.sum(axis=1)) > 1e-6 * np.abs(matrix).sum(axis=1)).all():
        raise SparsefieldError(f"{path}: a pair's sensitivities sum to zero")
    return matrix


def _over_mesh(path: Path, centres: Path, sensor: Sensor) -> np.ndarray:
    points = np.asarray(read_array(centres, [2]), float)
    points = points.T if points.ndim == 2 and points.shape[1] != 2 else points
    flat = points.ndim == 2 and points.shape[1] == 2 and np.isfinite(points).all()
    if not (flat and len(points) > 3 and np.ptp(points, axis=0).all()):
        raise SparsefieldError(f"{centres}: it must have two columns, x and y of each element")
    table = np.asarray(read_array(path, usual_counts([sensor.geometry.electrodes])), float)
    if table.ndim != 2 or len(points) not in table.shape or not np.isfinite(table).all():
        raise SparsefieldError(
            f"{path}: its shape is {table.shape}, but it needs a number for each pair and each "
            f"of the {len(points)} elements in {centres}"
        )
    return (table if table.shape[1] == len(points) else table.T) @ _shares(points, sensor)


def _shares(points: np.ndarray, sensor: Sensor) -> "scipy.sparse.csr_array":
    """[elements, pixels inside]: an element is taken to be all that lies nearest to its centre."""
    points = points - (points.max(axis=0) + points.min(axis=0)) / 2
    norm = 2 if sensor.geometry.shape == "round" else np.inf
    reach = np.linalg.norm(points, norm, axis=1)
    # The outermost centres lie inside the wall by about a third of an element.
    rim = points[reach > 0.9 * reach.max()]
    spacing = np.median(scipy.spatial.KDTree(points).query(rim, [2])[0])
    points = points / (reach.max() + spacing / 3)

    detail = _SAMPLES // sensor.grid
    x, y = np.broadcast_arrays(*pixel_centres(sensor.grid * detail))
    pixel = np.where(sensor.inside, np.cumsum(sensor.inside).reshape(sensor.inside.shape) - 1, -1)
    pixel = pixel.repeat(detail, axis=0).repeat(detail, axis=1)
    used = (pixel >= 0) & inside_mask(sensor.geometry.shape, len(pixel))
    samples, pixel = np.column_stack([x[used], y[used]]), pixel[used]
    # Each element also takes the sample nearest to it, so that none is lost.
    elements = np.r_[scipy.spatial.KDTree(points).query(samples)[1], np.arange(len(points))]
    pixel = np.r_[pixel, pixel[scipy.spatial.KDTree(samples).query(points)[1]]]
    shares = 1 / np.bincount(elements)[elements]
    shape = (len(points), sensor.inside.sum())
    return scipy.sparse.csr_array((shares, (elements, pixel)), shape=shape)
