"""Dead and stuck electrodes, and readings that no material gives."""

import numpy as np

from basestation.ect.flags import Flag, Health
from basestation.ect.forward import ROUGH_RINGS, calibration_readings, uniform_capacitances
from basestation.ect.sensor import Sensor
from basestation.support.compiled import kernel

# Normalised readings beyond these come from no material near the calibrated range.
LOWEST, HIGHEST = -2.0, 5.0
_STUCK_FRAMES = 3
_DEAD_SHARE = 0.55
_MARGIN = 0.02
_DEAD, _STUCK = Health.DEAD.value, Health.STUCK.value
_OUTSIDE, _UNUSABLE = Flag.OUTSIDE.value, Flag.UNUSABLE.value


def lowest_live(sensor: Sensor) -> np.ndarray:
    """[pairs]: over half way down to the normalised reading of 0 pF, which no gain changes."""
    empty, full = calibration_readings(sensor, ROUGH_RINGS)
    return np.clip(-_DEAD_SHARE * empty / np.abs(full - empty), LOWEST, -0.05)


class HealthCheck:
    def __init__(self, sensor: Sensor) -> None:
        self._pairs, self._electrodes = sensor.geometry.pairs, sensor.geometry.electrodes
        self._floor = lowest_live(sensor)
        # Half way from the sensor with only air in it to no sensor at all.
        empty, full = calibration_readings(sensor, ROUGH_RINGS)
        air = uniform_capacitances(sensor.geometry, 1.0, ROUGH_RINGS)
        self._nothing = np.clip((air / 2 - empty) / np.abs(full - empty), LOWEST, -_MARGIN)

    def of(self, readings: np.ndarray, earlier: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of consecutive frames: the electrodes' `Health`, the impossible readings, and the flags.

        An electrode is dead if most of its pairs read no capacitance, an impossible one, or
        nothing, while most others are sound. It is stuck if all of its pairs repeat exactly while
        most others change. The flags are of all but the first `earlier` frames.
        """
        readings = np.ascontiguousarray(readings, float)
        health = _health(readings, self._pairs, self._electrodes, self._floor)
        impossible, flags = _range(readings, self._nothing)
        return health, impossible, flags[earlier:]


@kernel
def _health(
    readings: np.ndarray, pairs: np.ndarray, electrodes: int, floor: np.ndarray
) -> np.ndarray:
    health = np.zeros((len(readings), electrodes), np.uint8)
    frozen_for = np.zeros(electrodes, np.int64)
    repeated, unsound = np.empty(electrodes, np.int64), np.empty(electrodes, np.int64)
    each = electrodes - 1
    half_of_others = (len(pairs) - each) / 2
    for k in range(len(readings)):
        repeated[:], unsound[:], all_repeated, all_unsound = 0, 0, 0, 0
        for p in range(len(pairs)):
            if k and readings[k, p] == readings[k - 1, p]:
                repeated[pairs[p, 0]] += 1
                repeated[pairs[p, 1]] += 1
                all_repeated += 1
            if not floor[p] < readings[k, p] < HIGHEST:
                unsound[pairs[p, 0]] += 1
                unsound[pairs[p, 1]] += 1
                all_unsound += 1
        for e in range(electrodes):
            frozen = repeated[e] == each and all_repeated - each < half_of_others
            frozen_for[e] = frozen_for[e] + 1 if frozen else 0
            if frozen_for[e] >= _STUCK_FRAMES:
                for j in range(k - _STUCK_FRAMES, k + 1):
                    health[j, e] = health[j, e] or _STUCK
            if unsound[e] >= 0.7 * each and all_unsound - unsound[e] < half_of_others:
                health[k, e] = _DEAD
    return health


@kernel
def _range(readings: np.ndarray, nothing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Single pairs pass 0 and 1 in ordinary scenes, but most of them together do not."""
    frames, pairs = readings.shape
    impossible, flags = np.empty((frames, pairs), np.bool_), np.zeros(frames, np.uint8)
    for k in range(frames):
        below, above, lost = 0, 0, 0
        for p in range(pairs):
            value = readings[k, p]
            impossible[k, p] = not 4 * LOWEST < value < 4 * HIGHEST
            below += value < -_MARGIN
            above += value > 1 + _MARGIN
            lost += not nothing[p] < value < HIGHEST
        if lost > 0.5 * pairs:
            flags[k] = _UNUSABLE
        elif max(below, above) > 0.8 * pairs:
            flags[k] = _OUTSIDE
    return impossible, flags
