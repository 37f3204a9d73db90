"""RSOPNMFDR as its paper gives it."""

from collections.abc import Callable

import numpy as np

from basestation.ect.cleaning import WINDOW
from basestation.ect.methods.base import PlainMethod, Setup
from basestation.ect.methods.classical import reduced_tikhonov_matrix
from basestation.ect.rsopnmfdr import Rsopnmfdr, random_walk


class Published(PlainMethod):
    """It starts from Tikhonov's solution within the span of the basis."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        sensitivity = setup.sensitivity
        self._solver = Rsopnmfdr(sensitivity, setup.basis, setup.weights)
        self._to_start = reduced_tikhonov_matrix(sensitivity, setup.sensor.inside, setup.basis)

    def invert(self, readings: np.ndarray, earlier: int = 0) -> np.ndarray:
        return np.clip(by_window(self._window, readings)[earlier:] @ self._solver.basis.T, 0, 1)

    def _window(self, readings: np.ndarray) -> np.ndarray:
        start = np.maximum(readings @ self._to_start, 0)
        return self._solver.solve(readings, start, random_walk(start)).coefficients


def by_window(solve: Callable[[np.ndarray], np.ndarray], frames: np.ndarray) -> np.ndarray:
    """Windows are counted from the end, so that the newest frame has a full one."""
    if len(frames) <= WINDOW:
        return solve(frames)
    ends = range(len(frames), 0, -WINDOW)
    return np.vstack([solve(frames[max(0, end - WINDOW) : end]) for end in reversed(ends)])
