"""RSOPNMFDR (eq 29 to 41): a window of frames at once, on a basis, by split Bregman iteration.

    ‖(S+E)ΦA + U − Y‖₁ + α/2 ‖ΦA − ΦA_c‖² + α₁‖A‖₁ + α₂‖U‖₁ + α₃/2 ‖ΦAW‖² + α₄‖E‖₁

Arrays hold a frame in each row, so they are the transposes of the paper's.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from basestation.support.compiled import kernel


class Weights(NamedTuple):
    """The weights of eq 29. The defaults are the paper's.

    `evolution` is α, `sparsity` α₁, `model_error` α₂, `temporal` α₃ and `sensitivity_error` α₄,
    which leaves E out if it is 0. `penalty` is μ. Stopping after few `iterations` regularises too.
    """

    evolution: float = 0.0004
    sparsity: float = 0.004
    model_error: float = 10.0
    temporal: float = 0.0001
    sensitivity_error: float = 1.0
    penalty: float = 1.0
    iterations: int = 10


class SparseBasis(NamedTuple):
    height: int
    pixels: np.ndarray
    columns: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Solution:
    coefficients: np.ndarray  # A
    model_error: np.ndarray  # U
    sensitivity_error: np.ndarray  # E, with no columns if it is zero


class Rsopnmfdr:
    def __init__(
        self, sensitivity: np.ndarray, basis: np.ndarray, weights: Weights | None = None
    ) -> None:
        weights = weights or Weights()
        self.weights = Weights(*map(np.float32, weights[:-1]), weights.iterations)  # type: ignore
        self.sensitivity = sensitivity
        self.basis = np.ascontiguousarray(basis, np.float32)
        self.reduced = (sensitivity @ self.basis).astype(np.float32)
        entries = np.nonzero(self.basis)
        self._entries = SparseBasis(
            len(basis), entries[0].copy(), entries[1].copy(), self.basis[entries]
        )
        self._gram = self.basis.T @ self.basis
        self._norms = tuple(np.float32(np.linalg.norm(m, 2)) for m in (self.reduced, self._gram))

    def solve(self, readings: np.ndarray, start: np.ndarray, expected: np.ndarray) -> Solution:
        """From Y [frames, pairs], the first A and A_c, both [frames, rank]."""
        arrays = (np.array(a, np.float32, order="C") for a in (readings, start, expected))
        fixed = (self.reduced, self._entries, self._gram, *self._norms, self.weights)
        coefficients, model_error, sensitivity_error = _iterate(*arrays, *fixed)
        return Solution(coefficients, model_error, sensitivity_error.T)

    def objective(self, readings: np.ndarray, expected: np.ndarray, solution: Solution) -> float:
        """Eq 29."""
        w, errors = self.weights, solution.sensitivity_error
        pictures = solution.coefficients.astype(float) @ self.basis.T
        misfit = pictures @ self.sensitivity.T + solution.model_error - readings
        if errors.any():
            misfit += pictures @ errors.T
        return float(
            np.abs(misfit).sum()
            + w.evolution / 2 * np.square(pictures - expected @ self.basis.T).sum()
            + w.sparsity * np.abs(solution.coefficients).sum()
            + w.model_error * np.abs(solution.model_error).sum()
            + w.temporal / 2 * np.square(np.diff(pictures, axis=0)).sum()
            + w.sensitivity_error * np.abs(errors).sum()
        )


def random_walk(start: np.ndarray) -> np.ndarray:
    """A_c by eq 20 with F = I: each frame is expected to be as the one before it was."""
    return np.vstack([start[:1], start[:-1]])


@kernel
def _shrink(value: float, threshold: float) -> float:
    return value - min(max(value, -threshold), threshold)


@kernel
def _iterate(
    readings: np.ndarray,
    coefficients: np.ndarray,
    expected: np.ndarray,
    reduced: np.ndarray,
    basis: SparseBasis,
    gram: np.ndarray,
    reduced_norm: np.float32,
    gram_norm: float,
    w: Weights,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    frames, pairs = readings.shape
    with_errors = w.sensitivity_error > 0
    errors = np.zeros((0, pairs), np.float32)  # E has no rows for as long as it is zero.
    model_error, split = np.zeros_like(readings), np.zeros_like(readings)
    bregman, gap = np.zeros_like(readings), np.zeros_like(readings)
    system, system_norm = reduced.copy(), reduced_norm  # (S+E)Φ, and a bound on its norm
    fitted = coefficients @ system.T
    for _ in range(w.iterations):
        for k in range(frames):
            for p in range(pairs):
                residual = fitted[k, p] - readings[k, p] + bregman[k, p]
                u = _shrink(split[k, p] - residual, w.model_error / w.penalty)  # eq 38
                d = _shrink(residual + u, np.float32(1) / w.penalty)  # eq 39
                model_error[k, p], split[k, p], gap[k, p] = u, d, residual + u - d

        # The paper gives no step for eq 40. 1/L converges, and 2/L does not.
        lipschitz = w.penalty * system_norm**2 + (w.evolution + 4 * w.temporal) * gram_norm
        _descend(coefficients, expected, gap @ system, gram, np.float32(1 / lipschitz), w)
        before, fitted = fitted, coefficients @ system.T

        if with_errors:
            for k in range(frames):
                for p in range(pairs):
                    gap[k, p] += fitted[k, p] - before[k, p]
            threshold = w.sensitivity_error / w.penalty
            pictures = _pictures(coefficients, basis)
            if not len(errors) and _may_move(pictures, gap, threshold):
                errors = np.zeros((basis.height, pairs), np.float32)
            if len(errors):
                moved = _correct_system(errors, system, gap, pictures, reduced, basis, threshold)
                system_norm = np.float32(reduced_norm + moved)
                fitted = coefficients @ system.T

        for k in range(frames):
            for p in range(pairs):  # eq 37
                bregman[k, p] += fitted[k, p] + model_error[k, p] - readings[k, p] - split[k, p]
    return coefficients, model_error, errors


@kernel
def _descend(
    coefficients: np.ndarray,
    expected: np.ndarray,
    misfit_gradient: np.ndarray,
    gram: np.ndarray,
    step: float,
    w: Weights,
) -> None:
    """One forward–backward step on A (eq 40)."""
    frames, rank = coefficients.shape
    pull = np.empty_like(coefficients)
    for k in range(frames):
        now = coefficients[k]
        earlier, later = coefficients[max(k - 1, 0)], coefficients[min(k + 1, frames - 1)]
        for r in range(rank):
            bend = now[r] - earlier[r] + now[r] - later[r]
            pull[k, r] = w.evolution * (now[r] - expected[k, r]) + w.temporal * bend
    prior_gradient = pull @ gram
    for k in range(frames):
        for r in range(rank):
            gradient = w.penalty * misfit_gradient[k, r] + prior_gradient[k, r]
            coefficients[k, r] = _shrink(coefficients[k, r] - step * gradient, step * w.sparsity)


@kernel
def _pictures(coefficients: np.ndarray, basis: SparseBasis) -> np.ndarray:
    """[pixels, frames]."""
    pictures = np.zeros((basis.height, len(coefficients)), np.float32)
    for k in range(len(coefficients)):
        for entry in range(len(basis.values)):
            value = basis.values[entry] * coefficients[k, basis.columns[entry]]
            pictures[basis.pixels[entry], k] += value
    return pictures


@kernel
def _may_move(pictures: np.ndarray, gap: np.ndarray, threshold: float) -> bool:
    """A bound on the gradient of E. Below the threshold, the shrinkage leaves E at zero."""
    bound = 0.0
    for k in range(len(gap)):
        bound += np.abs(pictures[:, k]).max() * np.abs(gap[k]).max()
    return bound > threshold


@kernel
def _correct_system(
    errors: np.ndarray,
    system: np.ndarray,
    gap: np.ndarray,
    pictures: np.ndarray,
    reduced: np.ndarray,
    basis: SparseBasis,
    threshold: float,
) -> float:
    """One forward–backward step on Eᵀ (eq 41), kept in (S+E)Φ too. Returns ‖EΦ‖_F.

    Φ is far sparser than E, so both products with it run over its entries alone.
    """
    pairs, rank = reduced.shape
    step = np.float32(1 / (1e-12 + np.dot(pictures.ravel(), pictures.ravel())))
    gradient, flat, limit = (pictures @ gap).ravel(), errors.ravel(), step * threshold
    for at in range(len(flat)):
        flat[at] = _shrink(flat[at] - step * gradient[at], limit)

    change = np.zeros((rank, pairs), np.float32)
    for entry in range(len(basis.values)):
        source, target = errors[basis.pixels[entry]], change[basis.columns[entry]]
        value = basis.values[entry]
        for p in range(pairs):
            target[p] += value * source[p]
    for p in range(pairs):
        for r in range(rank):
            system[p, r] = reduced[p, r] + change[r, p]
    return np.sqrt(np.dot(change.ravel(), change.ravel()))
