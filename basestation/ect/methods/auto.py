"""The default method: faults, cleaning, a first estimate, and RSOPNMFDR's correction to it."""

import logging

import numpy as np

from basestation.ect import regression
from basestation.ect.cleaning import clean
from basestation.ect.correction import Correction
from basestation.ect.flags import Flag
from basestation.ect.methods.base import Frames, Method, Setup
from basestation.ect.methods.classical import Tikhonov
from basestation.support.compiled import kernel

log = logging.getLogger(__name__)

_WORST_FIT = 0.15


class Auto(Method):
    """Without a network, the first estimate is Tikhonov's, or behind a wall a regression's."""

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
        if model:
            self.prior = model.prior
        elif regression.suits(sensor):
            fitted = regression.Regression(sensor)
            self._untrained, self.prior = fitted.estimate, fitted.prior
        else:
            self._untrained, self.prior = Tikhonov(setup).estimate, setup.prior
        self._correction = Correction(sensor, setup.basis, self.prior, 2 if model else 3)

    def solve(self, frames: Frames) -> tuple[np.ndarray, np.ndarray]:
        pairs, earlier = self.setup.sensor.geometry.pairs, frames.earlier
        lost = frames.impossible
        if frames.faulty.any():
            lost = lost | frames.faulty[:, pairs].any(axis=2)
        cleaned, wild = self.clean(frames.readings, lost)
        cleaned, filled = cleaned[earlier:], (lost | wild)[earlier:]
        if frames.calibration and frames.calibration.adjustment is not None:
            cleaned = cleaned @ frames.calibration.adjustment
        flags = filled.any(axis=1) * Flag.FILLED.value
        if self.setup.model:
            fill, predicted = self.setup.model.estimate(cleaned, frames.faulty[earlier:])
            unexplained = (cleaned - predicted) * ~filled
            distrust = self._correction.distrust(fill, unexplained)
            flags |= _is_misfit(unexplained) * Flag.MISFIT.value
        else:
            fill, distrust = self._untrained(cleaned), np.ones(len(cleaned))
        return self.correct(fill, cleaned, filled, distrust), flags

    def clean(self, readings: np.ndarray, lost: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return clean(readings, lost, self.prior)

    def correct(
        self, fill: np.ndarray, readings: np.ndarray, filled: np.ndarray, distrust: np.ndarray
    ) -> np.ndarray:
        return self._correction.apply(fill, readings, filled, distrust)


@kernel
def _is_misfit(unexplained: np.ndarray) -> np.ndarray:
    return np.array([frame.std() > _WORST_FIT for frame in unexplained])
