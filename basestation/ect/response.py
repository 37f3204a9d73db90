"""Undoing a wall's saturation, for the methods that take readings to be linear in the fill.

A wall is in series with the contents, so the first water raises the readings most.
"""

import numpy as np

from basestation.ect.forward import ROUGH_RINGS, uniform_capacitances
from basestation.ect.sensor import Sensor

_LEVELS = 9


class Response:
    """The normalised readings of a sensor that is filled evenly, from empty to full."""

    def __init__(self, sensor: Sensor) -> None:
        levels = np.geomspace(sensor.low, sensor.high, _LEVELS)
        self._fills = (levels - sensor.low) / (sensor.high - sensor.low)
        curves = np.array([uniform_capacitances(sensor.geometry, e, ROUGH_RINGS) for e in levels])
        self._curves = ((curves - curves[0]) / (curves[-1] - curves[0])).T
        self._rising = (np.diff(self._curves) > 0.2 * np.diff(self._fills)).all(axis=1)

    @classmethod
    def of(cls, sensor: Sensor) -> "Response | None":
        return cls(sensor) if sensor.geometry.wall else None

    def straighten(self, readings: np.ndarray) -> np.ndarray:
        """Each reading as the even fill that gives it. Past 0 and 1 it is left as it is.

        Neighbours' curves may turn back. Those pairs keep their distance from the others' fill.
        """
        straight = readings.astype(float)
        for pair in np.flatnonzero(self._rising):
            straight[:, pair] += np.interp(
                readings[:, pair], self._curves[pair], self._fills - self._curves[pair]
            )
        level = straight[:, self._rising if self._rising.any() else slice(None)].mean(axis=1)
        for pair in np.flatnonzero(~self._rising):
            straight[:, pair] += np.interp(level, self._fills, self._fills - self._curves[pair])
        return straight
