"""Step 1 of `auto`: find dead and stuck electrodes."""

from enum import IntEnum

import numpy as np
from scipy import ndimage

from basestation.ect.forward import ROUGH_RINGS, calibration_readings
from basestation.ect.sensor import Sensor

# Normalised readings beyond these come from no material near the calibrated range.
LOWEST, HIGHEST = -2.0, 5.0
_STUCK_FRAMES = 3


class Health(IntEnum):
    OK = 0
    DEAD = 1
    STUCK = 2


def lowest_live(sensor: Sensor) -> np.ndarray:
    """[pairs]: over half way down to the normalised reading of 0 pF, which no gain changes."""
    empty, full = calibration_readings(sensor, ROUGH_RINGS)
    return np.clip(-0.55 * empty / np.abs(full - empty), LOWEST, -0.05)


class HealthCheck:
    def __init__(self, sensor: Sensor) -> None:
        geometry = sensor.geometry
        self._pairs = geometry.pairs
        self._floor = lowest_live(sensor)
        touches = (self._pairs[:, :, None] == np.arange(geometry.electrodes)).any(axis=1)
        self._touches = touches.astype(np.float32)
        self._each = geometry.electrodes - 1

    def of(self, readings: np.ndarray) -> np.ndarray:
        """[frames, pairs], consecutive and normalised → [frames, electrodes] of `Health`.

        An electrode is dead if most of its pairs read no capacitance, an impossible one, or
        nothing, while most others are sound. It is stuck if all of its pairs repeat exactly while
        most others change.
        """
        health = np.zeros((len(readings), self._touches.shape[1]), np.uint8)
        if (repeated := readings[1:] == readings[:-1]).any():
            own, others = self._shares(repeated)
            frozen = (own == 1) & (others < 0.5)
            if frozen.any():
                frozen = ndimage.binary_opening(frozen, np.ones((_STUCK_FRAMES, 1)))
                health[1:][frozen] = health[:-1][frozen] = Health.STUCK
        if not (sound := (readings > self._floor) & (readings < HIGHEST)).all():
            own, others = self._shares(~sound)
            health[(own >= 0.7) & (others < 0.5)] = Health.DEAD
        return health

    def _shares(self, marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each electrode, the marked share of its own pairs and of all the others."""
        own = marked.astype(np.float32) @ self._touches
        others = marked.sum(axis=1, keepdims=True) - own
        return own / self._each, others / (len(self._pairs) - self._each)
