"""What a sensor's normalised readings usually look like, as a Gaussian.

Pairs see overlapping regions, so each reading is largely fixed by the others. That is what
lets a lost reading be filled, a wild one be noticed, and noise be told from change.
"""

from functools import cached_property

import numpy as np

from basestation.support.compiled import kernel

# The noise and model error that every reading is allowed.
_FLOOR = 0.02


class ReadingPrior:
    def __init__(self, mean: np.ndarray, covariance: np.ndarray) -> None:
        self.mean, self.covariance = mean.astype(float), covariance.astype(float)
        variances, self.directions = np.linalg.eigh(self.covariance)
        self._variances = np.maximum(variances, 0) + _FLOOR**2
        self.precision = (self.directions / self._variances) @ self.directions.T

    @classmethod
    def of(cls, readings: np.ndarray) -> "ReadingPrior":
        return cls(readings.mean(axis=0, dtype=float), np.cov(readings.T))

    def whiten(self, readings: np.ndarray) -> np.ndarray:
        return (readings - self.mean).astype(np.float32) @ self._whitening

    def fill(self, readings: np.ndarray, lost: np.ndarray) -> np.ndarray:
        """`readings`, with each lost one replaced by its mean given the rest of its frame."""
        if not lost.any():
            return readings
        return self.mean + fill_lost(readings - self.mean, lost, self.precision)

    @cached_property
    def _whitening(self) -> np.ndarray:
        return ((self.directions / np.sqrt(self._variances)) @ self.directions.T).astype(np.float32)


@kernel
def fill_lost(centred: np.ndarray, lost: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Solve P_ll x_l = −P_lk x_k in each frame, by Gauss–Jordan: P is positive definite."""
    for frame in range(len(centred)):
        row, unknown = centred[frame], np.flatnonzero(lost[frame])
        count = len(unknown)
        system = np.zeros((count, count + 1))
        for i in range(count):
            row[unknown[i]] = 0
        for i in range(count):
            for j in range(count):
                system[i, j] = precision[unknown[i], unknown[j]]
            for pair in range(len(row)):
                system[i, count] -= precision[unknown[i], pair] * row[pair]
        for pivot in range(count):
            for i in range(count):
                factor = (i != pivot) * system[i, pivot] / system[pivot, pivot]
                for j in range(pivot, count + 1):
                    system[i, j] -= factor * system[pivot, j]
        for i in range(count):
            row[unknown[i]] = system[i, count] / system[i, i]
    return centred
