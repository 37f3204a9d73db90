"""Colour axes that follow the picture from place to place.

At a leaf's edge all three planes change together. Turned so that the first axis runs from leaf to
ground, the edge needs measuring in one plane only. The station works the axes out for itself.
"""

import numpy as np

from node.changes.planes import blur

_ONE = 256
_MAX_SLOPE = 2 * _ONE
_DOUBT = 64  # Where there is less to go by than this, the axes stay near the planes' own.


class Axes:
    """Fitted to `samples` [any, 3 planes, height, width].

    They are whole numbers, and at each place their squares in a plane sum to under 2²⁴.
    """

    def __init__(self, samples: np.ndarray) -> None:
        moments = blur(blur(np.rint(np.einsum("kij,kcij->cij", samples[:, 0], samples) / 16)))
        slopes = np.rint(moments[1:] / (moments[0] + _DOUBT) * _ONE).clip(-_MAX_SLOPE, _MAX_SLOPE)
        length = np.rint(np.sqrt(_ONE**2 + slopes[0] ** 2 + slopes[1] ** 2))
        self._along = np.rint(_ONE**2 / length) / _ONE
        self._across = np.rint(slopes * _ONE / length) / _ONE
        self._back = np.rint(slopes * _ONE / (length + _ONE)) / _ONE

    def turn(self, planes: np.ndarray, sign: int = 1) -> np.ndarray:
        """[3 planes, any, height, width] onto these axes, or back from them if `sign` is −1."""
        across, back = sign * self._across[:, None], sign * self._back[:, None]
        result = np.empty_like(planes)
        parts = np.rint(planes[1:] * across)
        result[0] = np.rint(planes[0] * self._along) + parts[0] + parts[1]
        np.subtract(planes[1:], np.rint((planes[0] + result[0]) * back), out=result[1:])
        return result
