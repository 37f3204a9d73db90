"""The forward model for many scenes at once, fast enough to make training sets.

The capacitance matrix is the Schur complement of the stiffness matrix on the electrodes, so
eliminating the free nodes gives it with no back-substitution. Every scene has the same band
structure, and each arithmetic step runs across a batch of scenes in the processor's vector lanes.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from basestation.ect.forward import PICOFARADS_PER_METRE, ForwardModel
from basestation.support.compiled import kernel

LANES, _FEWEST_LANES = 64, 32

Field = tuple[np.ndarray, np.ndarray]
"""The potentials [nodes, electrodes], and each element's permittivity."""


class BatchModel:
    def __init__(self, model: ForwardModel) -> None:
        self.model = model
        nodes, stiffness = model.element_nodes, model.element_stiffness
        free, drive = model.mesh.free, model.mesh.drive
        rows, columns = nodes.repeat(3, axis=1).ravel(), np.tile(nodes, 3).ravel()
        elements, values = np.arange(len(nodes)).repeat(9), stiffness.ravel()
        coupled = np.abs(values) > 1e-9
        rows, columns, elements, values = (a[coupled] for a in (rows, columns, elements, values))

        graph = sparse.csr_array((np.ones(len(rows)), (rows, columns)))[free][:, free]
        position = np.full(len(drive), -1)
        self._order = free[reverse_cuthill_mckee(graph, symmetric_mode=True)]
        position[self._order] = np.arange(len(free))
        i, j = position[rows], position[columns]

        inner = (i >= 0) & (j >= i)
        last = np.arange(len(free))
        np.maximum.at(last, i[inner], j[inner])
        self._reach = np.maximum.accumulate(last) - np.arange(len(free))
        count = drive.shape[1]
        width = count + self._reach.max() + 1

        # A free node's row holds its couplings to the electrodes, then its part of the band.
        self._shape = (len(free), width)
        entry, electrode = np.nonzero(drive[columns] * (i >= 0)[:, None])
        slots = np.r_[(i * width + count + j - i)[inner], i[entry] * width + electrode]
        weights = np.r_[values[inner], values[entry] * drive[columns[entry], electrode]]
        self._slots, compact = np.unique(slots, return_inverse=True)
        self._assemble = sparse.csr_array(
            (weights, (compact, np.r_[elements[inner], elements[entry]])),
            shape=(len(self._slots), len(nodes)),
        )
        first, second = model.geometry.pairs.T
        direct = np.einsum("eai,eab,ebj->ije", drive[nodes], stiffness, drive[nodes], optimize=True)
        self._direct = sparse.csr_array(direct[first, second])

    def capacitances(self, pictures: np.ndarray) -> np.ndarray:
        """[frames, n, n] relative permittivity → [frames, pairs] in pF/m."""
        return np.vstack(
            [self.with_fields(pictures[k : k + LANES])[0] for k in range(0, len(pictures), LANES)]
        )

    def with_fields(self, pictures: np.ndarray) -> tuple[np.ndarray, Iterator[Field]]:
        """The capacitances of up to `LANES` pictures, and their fields as they are asked for."""
        permittivity = self.model.element_permittivity(pictures)
        lanes, count = len(pictures), self.model.geometry.electrodes
        if lanes < _FEWEST_LANES:
            bands = np.zeros((lanes, *self._shape), np.float32)
            bands.reshape(lanes, -1)[:, self._slots] = (self._assemble @ permittivity).T
            removed = np.dstack([_eliminate_one(band, self._reach, count) for band in bands])
        else:
            band = np.zeros((*self._shape, lanes), np.float32)
            band.reshape(-1, lanes)[self._slots] = self._assemble @ permittivity
            removed, bands = _eliminate(band, self._reach, count), np.moveaxis(band, -1, 0)
        first, second = self.model.geometry.pairs.T
        mutual = (removed[first, second] - self._direct @ permittivity).T
        drive = self.model.mesh.drive.astype(np.float32)
        fields = (
            (_potentials(np.ascontiguousarray(band), self._reach, self._order, drive), elements)
            for band, elements in zip(bands, permittivity.T.astype(np.float32, "C"), strict=True)
        )
        return PICOFARADS_PER_METRE * mutual, fields


@kernel
def _eliminate(band: np.ndarray, reach: np.ndarray, diagonal: int) -> np.ndarray:
    """Eliminate every free node, and return what that takes from the electrodes' own block.

    The lane count is left to run time: LLVM unrolls a loop of known length, and does not
    vectorise it.
    """
    lanes = band.shape[2]
    factors = np.empty(lanes, np.float32)
    removed = np.zeros((diagonal, diagonal, lanes), np.float32)
    for node in range(len(band)):
        for i in range(diagonal):
            for lane in range(lanes):
                factors[lane] = band[node, i, lane] / band[node, diagonal, lane]
            for j in range(i + 1, diagonal):
                for lane in range(lanes):
                    removed[i, j, lane] += factors[lane] * band[node, j, lane]
        for step in range(1, reach[node] + 1):
            for lane in range(lanes):
                factors[lane] = band[node, diagonal + step, lane] / band[node, diagonal, lane]
            for column in range(diagonal + reach[node] + 1 - step):
                target = band[node + step, column]
                source = band[node, column if column < diagonal else column + step]
                for lane in range(lanes):
                    target[lane] -= factors[lane] * source[lane]
    return removed


@kernel
def _eliminate_one(band: np.ndarray, reach: np.ndarray, diagonal: int) -> np.ndarray:
    """The same for one scene, with the vector lanes along its rows."""
    for node in range(len(band)):
        row, last = band[node], diagonal + reach[node] + 1
        for step in range(1, reach[node] + 1):
            factor, target = row[diagonal + step] / row[diagonal], band[node + step]
            for column in range(diagonal):
                target[column] -= factor * row[column]
            rest, source = target[diagonal:], row[diagonal + step : last]
            for column in range(len(source)):
                rest[column] -= factor * source[column]
    couplings = band[:, :diagonal].copy()
    return couplings.T @ (couplings / band[:, diagonal : diagonal + 1])


@kernel
def _potentials(
    band: np.ndarray, reach: np.ndarray, order: np.ndarray, drive: np.ndarray
) -> np.ndarray:
    """Back-substitution in one scene's eliminated band."""
    potentials, diagonal = drive.copy(), drive.shape[1]
    solved = np.empty((diagonal, len(band)), np.float32)
    for node in range(len(band) - 1, -1, -1):
        row = band[node, diagonal + 1 : diagonal + 1 + reach[node]]
        for i in range(diagonal):
            total, later = band[node, i], solved[i, node + 1 :]
            for step in range(len(row)):
                total += row[step] * later[step]
            solved[i, node] = potentials[order[node], i] = -total / band[node, diagonal]
    return potentials
