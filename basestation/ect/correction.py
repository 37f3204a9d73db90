"""Step 4 of `auto`: RSOPNMFDR's iteration for a correction, against the nonlinear forward model.

The picture is x = x₀ + DΦA. D is large where the first estimate x₀ is grey, and so in doubt. The
forward model F stands in for (S+E)ΦA, and its derivative J at x₀ for S+E. Each Bregman iteration
adds back what F leaves unexplained, and solves for A exactly where eq 40 takes one step:

    A ← A + Mᵀ(MMᵀ + αI)⁻¹(y − F(x)),  M = JDΦ

α comes from the readings: it rises with their noise, and falls with how far they contradict x₀.
"""

import numpy as np
from scipy import ndimage, sparse

from basestation.ect.elimination import LANES
from basestation.ect.prior import ReadingPrior
from basestation.ect.quick_model import LinearModel, QuickModel
from basestation.ect.sensor import Sensor
from basestation.support.compiled import kernel

# Chosen on simulated scenes.
_LEAST_DOUBT, _GAIN = 1e-3, 0.7
_NOISE_MARGIN, _LEAST_NOISE = 1.2, 1e-4
# As shares of the picture's contrast: what each forward model may be wrong by, and its greyness.
_LEARNED_ERROR, _MESH_ERROR = 0.008, 0.01
_CRISP, _GREY = 0.13, 0.17


class Correction:
    def __init__(
        self, sensor: Sensor, basis: np.ndarray, prior: ReadingPrior, iterations: int
    ) -> None:
        self._model = QuickModel(sensor) if sensor.sensitivity is None else LinearModel(sensor)
        self._basis, self._iterations = _overlapping(sensor, basis), iterations
        # Scenes hardly move the readings in these directions, so what is there is noise.
        self._quiet = np.ascontiguousarray(prior.directions[:, : len(prior.mean) // 3].T)

    def distrust(self, fill: np.ndarray, unexplained: np.ndarray) -> np.ndarray:
        """[frames]: 0 where the readings bear a network's picture out, and up to 1."""
        return _distrust(fill, unexplained, self._quiet)

    def apply(
        self, fill: np.ndarray, readings: np.ndarray, filled: np.ndarray, distrust: np.ndarray
    ) -> np.ndarray:
        """Correct `fill` in place. Readings that were `filled` in are no evidence."""
        doubted = distrust.nonzero()[0]
        for start in range(0, len(doubted), LANES):
            some = doubted[start : start + LANES]
            fill[some] = self._iterate(fill[some], readings[some], ~filled[some], distrust[some])
        return fill

    def _iterate(
        self, fill: np.ndarray, readings: np.ndarray, known: np.ndarray, distrust: np.ndarray
    ) -> np.ndarray:
        basis, doubt = self._basis, np.sqrt(fill * (1 - fill) + _LEAST_DOUBT)
        predicted, derivatives = self._model.linearised(fill)
        entries = (basis.indptr, basis.indices, basis.data, basis.shape[1])
        systems = np.array(
            [_system(*each, *entries) for each in zip(derivatives, doubt, strict=True)]
        )
        systems *= known[:, None, :]
        unexplained = (readings - predicted) * known
        factors = _factorise(systems, self._damping(fill, unexplained, systems) / distrust)

        def step() -> np.ndarray:
            change = basis @ _coefficients(systems, factors, unexplained.astype(np.float32)).T
            return np.clip(fill + doubt * change.T, 0, 1)

        for _ in range(self._iterations - 1):
            left = (readings - self._model.readings(moved := step())) * known
            # A frame that a step made worse stays as it was before it.
            better = (np.square(left).sum(axis=1) < np.square(unexplained).sum(axis=1))[:, None]
            fill, unexplained = np.where(better, moved, fill), left * better
        return step()

    def _damping(
        self, fill: np.ndarray, unexplained: np.ndarray, systems: np.ndarray
    ) -> np.ndarray:
        """α. The less the misfit stands out from the noise, the less the picture may move."""
        noise = np.square(unexplained @ self._quiet.T).mean(axis=1) + _LEAST_NOISE**2
        noise += np.square(_MESH_ERROR * np.ptp(fill, axis=1) ** 2)
        evidence = np.maximum(np.square(unexplained).mean(axis=1) / noise - _NOISE_MARGIN, 1e-6)
        reach = np.einsum("frp,frp->f", systems, systems) / systems.shape[2]
        return np.maximum(reach * (1 / (_GAIN * evidence**2) + 1e-4), noise)


def _overlapping(sensor: Sensor, basis: np.ndarray) -> sparse.csr_array:
    """Φ with soft edges, so that a correction shows no blocks. Its rows have unit length."""
    pictures = np.zeros((*sensor.inside.shape, basis.shape[1]), np.float32)
    pictures[sensor.inside] = basis
    soft = ndimage.gaussian_filter(pictures, sensor.grid / 32, axes=(0, 1))[sensor.inside]
    soft *= soft > 0.1 * soft.max(axis=1, keepdims=True)
    return sparse.csr_array(soft / np.maximum(np.linalg.norm(soft, axis=1, keepdims=True), 1e-9))


@kernel
def _distrust(fill: np.ndarray, unexplained: np.ndarray, quiet: np.ndarray) -> np.ndarray:
    """A picture is distrusted as far as it is grey, if noise does not account for its misfit."""
    distrust = np.zeros(len(fill))
    for k in range(len(fill)):
        noise = np.square(quiet @ unexplained[k]).mean()
        excess = np.square(unexplained[k]).mean() - _NOISE_MARGIN * noise
        bottom, top, grey = fill[k].min(), fill[k].max(), 0.0
        if top > bottom and excess > (_LEARNED_ERROR * (top - bottom)) ** 2:
            for value in fill[k]:
                grey += (value - bottom) * (top - value)
            grey = np.sqrt(grey / fill.shape[1]) / (top - bottom)
            distrust[k] = min(max((grey - _CRISP) / (_GREY - _CRISP), 0), 1)
    return distrust


@kernel
def _system(
    derivative: np.ndarray,
    doubt: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rank: int,
) -> np.ndarray:
    """Mᵀ, from the entries of Φ by pixel."""
    system = np.zeros((rank, derivative.shape[1]), np.float32)
    for pixel in range(len(doubt)):
        source = derivative[pixel]
        for entry in range(starts[pixel], starts[pixel + 1]):
            target, weight = system[columns[entry]], doubt[pixel] * values[entry]
            for pair in range(len(source)):
                target[pair] += weight * source[pair]
    return system


@kernel
def _factorise(systems: np.ndarray, damping: np.ndarray) -> np.ndarray:
    """The Cholesky factor of MMᵀ + αI, or of MᵀM + αI if that is smaller."""
    _, rank, pairs = systems.shape
    size = min(rank, pairs)
    factors = np.empty((len(systems), size, size))
    for k in range(len(systems)):
        system = systems[k].astype(np.float64)
        normal = system.T @ system if pairs <= rank else system @ system.T
        for i in range(size):
            normal[i, i] += damping[k]
        factors[k] = np.linalg.cholesky(normal)
    return factors


@kernel
def _coefficients(systems: np.ndarray, factors: np.ndarray, unexplained: np.ndarray) -> np.ndarray:
    frames, rank, pairs = systems.shape
    coefficients = np.empty((frames, rank), np.float32)
    for k in range(frames):
        lower = factors[k]
        z = (unexplained[k] if pairs <= rank else systems[k] @ unexplained[k]).astype(np.float64)
        for i in range(len(z)):
            total = z[i]
            for j in range(i):
                total -= lower[i, j] * z[j]
            z[i] = total / lower[i, i]
        for i in range(len(z) - 1, -1, -1):
            z[i] /= lower[i, i]
            for j in range(i):
                z[j] -= lower[i, j] * z[i]
        solved = z.astype(np.float32)
        coefficients[k] = systems[k] @ solved if pairs <= rank else solved
    return coefficients
