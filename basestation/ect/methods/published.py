"""RSOPNMFDR as its paper gives it."""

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
        """Of the frames that are solved already it needs only the last, for eq 20."""
        known = min(earlier, 1)
        readings = readings[earlier - known :]
        starts = range(known, len(readings), WINDOW)
        windows = [self._window(readings[k - min(k, 1) : k + WINDOW], min(k, 1)) for k in starts]
        return np.clip(np.vstack(windows) @ self._solver.basis.T, 0, 1)

    def _window(self, readings: np.ndarray, known: int) -> np.ndarray:
        start = np.maximum(readings @ self._to_start, 0)
        expected = random_walk(start)[known:]
        return self._solver.solve(readings[known:], start[known:], expected).coefficients
