"""The default method: faults, cleaning, a first estimate, and RSOPNMFDR's correction to it."""

import logging

import numpy as np

from basestation.ect import regression
from basestation.ect.cleaning import clean
from basestation.ect.flags import Flag
from basestation.ect.forward import FINE_RINGS, ROUGH_RINGS, sensitivity_matrix
from basestation.ect.methods.base import Frames, Method, Setup
from basestation.ect.methods.classical import Tikhonov
from basestation.ect.methods.published import by_window
from basestation.ect.rsopnmfdr import Rsopnmfdr, Weights

log = logging.getLogger(__name__)

# Chosen on simulated scenes. α₁ leaves an estimate alone while it explains its readings.
AFTER_NETWORK = Weights(evolution=0.3, sparsity=0.01, temporal=0.01, sensitivity_error=0)
AFTER_TIKHONOV = Weights(evolution=0.03, temporal=0.01, sensitivity_error=0)
_WORST_FIT = 0.15


class Auto(Method):
    """Without a model, the first estimate is Tikhonov's and the forward model is linear."""

    any_normalisation = False

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        sensor, model = setup.sensor, setup.model
        self.network = model.version if model else None
        if not model:
            log.warning(
                "no network is trained for %s at permittivities %g to %g, so the pictures are "
                "blurred. To train one in a few minutes, give the same sensor to "
                "`sparsefield-export ect --out DIR`, and then DIR as the model",
                *(sensor.name, sensor.low, sensor.high),
            )
        self._regression = None
        if not model and setup.own_basis is None and regression.suits(sensor):
            self._regression = regression.Regression(sensor)
        else:
            sensitivity = sensitivity_matrix(sensor, ROUGH_RINGS if model else FINE_RINGS)
            self._sensitivity = sensitivity.astype(np.float32)
            self._tikhonov = None if model else Tikhonov(setup)
            weights = AFTER_NETWORK if model else AFTER_TIKHONOV
            self._corrector = Rsopnmfdr(sensitivity, setup.basis, weights)
        self.prior = (self._regression or setup).prior

    def solve(self, frames: Frames) -> tuple[np.ndarray, np.ndarray]:
        pairs, earlier = self.setup.sensor.geometry.pairs, frames.earlier
        lost = frames.impossible | frames.faulty[:, pairs[:, 0]] | frames.faulty[:, pairs[:, 1]]
        cleaned, wild = self.clean(frames.readings, lost)
        cleaned, filled = cleaned[earlier:], (lost | wild)[earlier:]
        flags = filled.any(axis=1) * Flag.FILLED.value
        if self._regression:
            return self._regression.estimate(cleaned), flags
        fill, predicted = self.first_estimate(cleaned, frames.faulty[earlier:])
        unexplained = np.where(filled, 0, cleaned - predicted)
        misfit = (unexplained.std(axis=1) > _WORST_FIT) & bool(self.network)
        return self.correct(fill, unexplained), flags | misfit * Flag.MISFIT.value

    def clean(self, readings: np.ndarray, lost: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return clean(readings, lost, self.prior)

    def first_estimate(
        self, readings: np.ndarray, faulty: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The fill, and the readings that it would give."""
        if self.setup.model:
            return self.setup.model.estimate(readings, faulty)
        assert self._tikhonov
        fill = self._tikhonov.invert(readings)
        return fill, fill @ self._sensitivity.T

    def correct(self, fill: np.ndarray, unexplained: np.ndarray) -> np.ndarray:
        return np.clip(fill + by_window(self._window, unexplained) @ self._corrector.basis.T, 0, 1)

    def _window(self, unexplained: np.ndarray) -> np.ndarray:
        nothing = np.zeros((len(unexplained), self._corrector.basis.shape[1]), np.float32)
        return self._corrector.solve(unexplained, nothing, nothing).coefficients
