"""The methods that need no network. Each takes normalised readings and gives the fill."""

from collections.abc import Callable
from functools import partial

import numpy as np

from basestation.ect import classical
from basestation.ect.cleaning import WINDOW
from basestation.ect.rsopnmfdr import Rsopnmfdr, Weights, random_walk

Method = Callable[[np.ndarray], np.ndarray]


def back_projection(sensitivity: np.ndarray) -> Method:
    return _linear(classical.back_projection_matrix(sensitivity))


def tikhonov(sensitivity: np.ndarray, inside: np.ndarray) -> Method:
    return _linear(classical.tikhonov_matrix(sensitivity, inside))


def landweber(sensitivity: np.ndarray) -> Method:
    step = float(np.linalg.norm(sensitivity, 2) ** -2)
    return partial(classical.landweber, sensitivity, step=step)


def rsopnmfdr(
    sensitivity: np.ndarray, inside: np.ndarray, basis: np.ndarray, weights: Weights | None = None
) -> Method:
    """The paper's method, started from Tikhonov's solution within the span of the basis."""
    solver = Rsopnmfdr(sensitivity, basis, weights)
    to_start = classical.reduced_tikhonov_matrix(sensitivity, inside, basis)

    def solve(window: np.ndarray) -> np.ndarray:
        start = np.maximum(window @ to_start, 0)
        return solver.solve(window, start, random_walk(start)).coefficients

    return lambda readings: np.clip(by_window(solve, readings) @ solver.basis.T, 0, 1)


def correction(sensitivity: np.ndarray, basis: np.ndarray, weights: Weights) -> Method:
    """RSOPNMFDR for what to add to a first estimate, given the readings it leaves unexplained."""
    solver = Rsopnmfdr(sensitivity, basis, weights)

    def solve(window: np.ndarray) -> np.ndarray:
        nothing = np.zeros((len(window), basis.shape[1]), np.float32)
        return solver.solve(window, nothing, nothing).coefficients

    return lambda residuals: by_window(solve, residuals) @ solver.basis.T


def by_window(solve: Method, frames: np.ndarray) -> np.ndarray:
    """Windows are counted from the end, so that the newest frame has a full one."""
    if len(frames) <= WINDOW:
        return solve(frames)
    ends = range(len(frames), 0, -WINDOW)
    return np.vstack([solve(frames[max(0, end - WINDOW) : end]) for end in reversed(ends)])


def _linear(matrix: np.ndarray) -> Method:
    single = matrix.astype(np.float32)
    return lambda readings: np.clip(readings.astype(np.float32) @ single, 0, 1)
