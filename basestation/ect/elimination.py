"""The forward model for many scenes at once, fast enough to make training sets.

The capacitance matrix is the Schur complement of the stiffness matrix on the electrodes, so
eliminating the free nodes gives it with no back-substitution. Every scene has the same band
structure, and each arithmetic step runs across a batch of scenes in the processor's vector lanes.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from basestation.ect.forward import PICOFARADS_PER_METRE, ForwardModel
from basestation.support.compiled import kernel

LANES = 64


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
        position[free[reverse_cuthill_mckee(graph, symmetric_mode=True)]] = np.arange(len(free))
        i, j = position[rows], position[columns]

        inner = (i >= 0) & (j >= i)
        last = np.arange(len(free))
        np.maximum.at(last, i[inner], j[inner])
        self._reach = np.maximum.accumulate(last) - np.arange(len(free))
        count = drive.shape[1]
        width = count + self._reach.max() + 1

        # A free node's row holds its couplings to the electrodes, then its part of the band.
        self._band = np.empty((len(free), width, LANES), np.float32)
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
            [self._batch(pictures[k : k + LANES]) for k in range(0, len(pictures), LANES)]
        )

    def _batch(self, pictures: np.ndarray) -> np.ndarray:
        permittivity = self.model.element_permittivity(pictures)
        permittivity = np.pad(permittivity, ((0, 0), (0, LANES - len(pictures))), mode="edge")
        band, count = self._band, self.model.geometry.electrodes
        band.fill(0)
        band.reshape(-1, LANES)[self._slots] = self._assemble @ permittivity
        removed = _eliminate(band, self._reach, count)
        first, second = self.model.geometry.pairs.T
        mutual = (removed[first, second] - self._direct @ permittivity).T
        return PICOFARADS_PER_METRE * mutual[: len(pictures)]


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
