"""Steps 3 and 4 of `auto`: a first estimate, and RSOPNMFDR's correction to it."""

import numpy as np

from basestation.ect import methods
from basestation.ect.model import Model
from basestation.ect.rsopnmfdr import Weights

# Chosen on simulated scenes. α₁ leaves an estimate alone while it explains its readings.
AFTER_NETWORK = Weights(evolution=0.3, sparsity=0.01, temporal=0.01, sensitivity_error=0)
AFTER_TIKHONOV = Weights(evolution=0.03, temporal=0.01, sensitivity_error=0)


class Estimator:
    """Without a `model`, the first estimate is Tikhonov's and the forward model is linear."""

    def __init__(
        self, sensitivity: np.ndarray, inside: np.ndarray, basis: np.ndarray, model: Model | None
    ) -> None:
        self._model = model
        self._sensitivity = sensitivity.astype(np.float32)
        self._tikhonov = None if model else methods.tikhonov(sensitivity, inside)
        weights = AFTER_NETWORK if model else AFTER_TIKHONOV
        self._correction = methods.correction(sensitivity, basis, weights)

    def first(self, readings: np.ndarray, faulty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The fill, and the readings that it would give."""
        if self._model:
            return self._model.estimate(readings, faulty)
        assert self._tikhonov
        fill = self._tikhonov(readings)
        return fill, fill @ self._sensitivity.T

    def correct(self, fill: np.ndarray, unexplained: np.ndarray) -> np.ndarray:
        return np.clip(fill + self._correction(unexplained), 0, 1)
