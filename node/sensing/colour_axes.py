"""A frame's own colour axes. Green leaves on dark soil vary along a line far from grey."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

MAX_TILT = 8

_TILT_STEP = 1 / 8
_TURN_STEP = math.pi / 8


class ColourAxes(NamedTuple):
    """The first axis leans from grey towards red and green; the other two turn about it."""

    red: int = 0
    green: int = 0
    turn: int = 0

    @cache  # noqa: B019  # There are only so many axes.
    def matrix(self) -> np.ndarray:
        """Rows are the axes, over the planes of `spectrum.COLOUR`."""
        a, b = self.red * _TILT_STEP, self.green * _TILT_STEP
        axes = np.array([[1, a, b], [-a, 1, 0], [-b, -a * b, 1 + a * a]])
        axes /= np.sqrt((axes * axes).sum(axis=1, keepdims=True))
        cos, sin = math.cos(self.turn * _TURN_STEP), math.sin(self.turn * _TURN_STEP)
        return np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]]) @ axes

    def cost(self, covariance: np.ndarray) -> float:
        """Bits that a coefficient of all three planes takes on these axes, up to a constant."""
        matrix = self.matrix()
        variances = ((matrix @ covariance) * matrix).sum(axis=1)
        return float(np.log2(variances + 0.003 * variances.sum() + 1e-9).sum() / 2)

    @classmethod
    def principal(cls, covariance: np.ndarray) -> "ColourAxes":
        first = np.linalg.eigh(covariance + np.diag([1e-9, 0, 0]))[1][:, -1]
        tilts = first[1:] / math.copysign(max(abs(first[0]), 1e-9), first[0]) / _TILT_STEP
        red, green = (max(-MAX_TILT, min(MAX_TILT, round(tilt))) for tilt in tilts.tolist())
        across = cls(red, green).matrix()[1:]
        (p, q), (_, r) = across @ covariance @ across.T
        return cls(red, green, round(math.atan2(2 * q, p - r) / 2 / _TURN_STEP) % 4)
