"""The forward model on a mesh so coarse that `auto` can afford it, within about 0.004."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from basestation.ect.elimination import BatchModel
from basestation.ect.forward import (
    PICOFARADS_PER_METRE,
    ROUGH_RINGS,
    ForwardModel,
    rings_for,
    sensitivity_matrix,
)
from basestation.ect.sensor import Sensor
from basestation.support.compiled import kernel

_RINGS = 12


class LinearModel:
    """From fill [frames, pixels inside] to normalised readings, by the sensitivity matrix."""

    def __init__(self, sensor: Sensor) -> None:
        self._maps = np.ascontiguousarray(sensitivity_matrix(sensor, ROUGH_RINGS).T, np.float32)

    def readings(self, fill: np.ndarray) -> np.ndarray:
        return fill @ self._maps

    def linearised(self, fill: np.ndarray) -> tuple[np.ndarray, Iterable[np.ndarray]]:
        """The readings, and each frame's derivative of them, [pixels inside, pairs]."""
        return self.readings(fill), [self._maps] * len(fill)


class QuickModel(LinearModel):
    """The sensitivity matrix for the linear part, and the coarse mesh for the rest."""

    def __init__(self, sensor: Sensor) -> None:
        super().__init__(sensor)
        rings = rings_for(sensor.geometry, _RINGS)
        model = ForwardModel(sensor.geometry, rings)
        self._sensor, self._batch = sensor, BatchModel(model)
        self._maps -= sensitivity_matrix(sensor, rings).T
        self._empty, full = self._batch.capacitances(np.array([[[sensor.low]], [[sensor.high]]]))
        self._span = full - self._empty
        self._scale = (sensor.high - sensor.low) * PICOFARADS_PER_METRE / self._span
        self._nodes = np.ascontiguousarray(model.element_nodes)
        # An element's stiffness is GᵀG, where G takes its potentials to their gradient.
        strengths, directions = np.linalg.eigh(model.element_stiffness)
        gradients = directions[:, :, 1:] * np.sqrt(strengths[:, None, 1:])
        self._gradients = gradients.astype(np.float32)
        shares = model.mesh.pixel_weights(sensor.grid)[:, sensor.inside.ravel()]
        self._shares = sparse.csr_array(shares, dtype=np.float32)

    def readings(self, fill: np.ndarray) -> np.ndarray:
        return self._normalised(fill, self._batch.capacitances(self._pictures(fill)))

    def linearised(self, fill: np.ndarray) -> tuple[np.ndarray, Iterator[np.ndarray]]:
        pictures = self._pictures(fill)
        capacitances, fields = self._batch.with_fields(pictures)
        shares, pairs = self._shares, self._sensor.geometry.pairs.astype(np.uint32)
        mesh = (self._nodes, self._gradients, shares.indptr, shares.indices, shares.data)
        frames = zip(fields, pictures[:, self._sensor.inside], strict=True)
        scale = self._scale.astype(np.float32)
        maps = (
            _derivative(*field, pixels, *mesh, pairs, scale, self._maps) for field, pixels in frames
        )
        return self._normalised(fill, capacitances), maps

    def _pictures(self, fill: np.ndarray) -> np.ndarray:
        return np.nan_to_num(self._sensor.to_pictures(fill), copy=False, nan=1)

    def _normalised(self, fill: np.ndarray, capacitances: np.ndarray) -> np.ndarray:
        return (capacitances - self._empty) / self._span + fill @ self._maps


@kernel
def _derivative(
    potentials: np.ndarray,
    elements: np.ndarray,
    pixels: np.ndarray,
    nodes: np.ndarray,
    gradients: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    shares: np.ndarray,
    pairs: np.ndarray,
    scale: np.ndarray,
    linear: np.ndarray,
) -> np.ndarray:
    """`linear` − ∇φ_i·∇φ_j. An element's permittivity is the geometric mean of its pixels'."""
    maps = linear.copy()
    field, product = np.empty((2, potentials.shape[1]), np.float32), np.empty_like(scale)
    for e in range(len(nodes)):
        a, b, c = potentials[nodes[e, 0]], potentials[nodes[e, 1]], potentials[nodes[e, 2]]
        for axis in range(2):
            ga, gb, gc = gradients[e, 0, axis], gradients[e, 1, axis], gradients[e, 2, axis]
            for i in range(len(a)):
                field[axis, i] = ga * a[i] + gb * b[i] + gc * c[i]
        for p in range(len(pairs)):
            j, k = pairs[p, 0], pairs[p, 1]
            product[p] = (field[0, j] * field[0, k] + field[1, j] * field[1, k]) * scale[p]
        for entry in range(starts[e], starts[e + 1]):
            pixel = columns[entry]
            target, weight = maps[pixel], shares[entry] * elements[e] / pixels[pixel]
            for p in range(len(product)):
                target[p] -= weight * product[p]
    return maps
