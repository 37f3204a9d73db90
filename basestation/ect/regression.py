"""A stand-in for the network, fitted in seconds, for a walled sensor that has none.

A wall is in series with the contents, so readings saturate as those grow. The linear model takes
that for more material: Tikhonov's estimate puts too much water in a soil column.
"""

import numpy as np
from scipy.spatial.distance import cdist

from basestation.ect.prior import ReadingPrior
from basestation.ect.sensor import Sensor
from basestation.ect.simulation import training_set

# Chosen on simulated scenes.
_SCENES, _CENTRES = 2048, 768
_NOISE, _WIDTH, _RIDGE = 0.01, 0.06, 0.009
_MOST_ELECTRODES = 16  # More need a finer mesh, on which simulating takes minutes.


def suits(sensor: Sensor) -> bool:
    walled = sensor.geometry.wall > 0 and sensor.geometry.electrodes <= _MOST_ELECTRODES
    return walled and sensor.sensitivity is None


class Regression:
    """Ridge regression of the fill on multiquadric functions of the whitened readings."""

    def __init__(self, sensor: Sensor) -> None:
        readings, fills = training_set(sensor, _SCENES)
        self.prior = ReadingPrior.of(readings)
        noisy = readings + np.random.default_rng(0).normal(0, _NOISE, readings.shape)
        whitened = self.prior.whiten(noisy).astype(float)
        self._centres, self._scale = whitened[:_CENTRES], np.square(whitened).sum(axis=1).mean()
        features = self._features(noisy)
        gram = features.T @ features + _RIDGE * np.eye(_CENTRES)
        self._weights = np.linalg.solve(gram, features.T @ np.minimum(fills, 1))

    def estimate(self, readings: np.ndarray) -> np.ndarray:
        return np.clip(self._features(readings) @ self._weights, 0, 1).astype(np.float32)

    def _features(self, readings: np.ndarray) -> np.ndarray:
        apart = cdist(self.prior.whiten(readings), self._centres, "sqeuclidean")
        return np.sqrt(apart / self._scale + _WIDTH)
