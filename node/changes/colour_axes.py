"""Colour axes that follow the picture from place to place.

At a leaf's edge all three planes change together. Turned so that the first axis runs from leaf to
ground, the edge needs measuring in one plane only. The station works the axes out for itself.
"""

import numpy as np

from node.changes.planes import blur

_ONE = 256
_MAX_SLOPE = 2 * _ONE
_DOUBT = 64  # Where there is less to go by than this, the axes stay near the planes' own.


def fit(samples: np.ndarray) -> np.ndarray:
    """The axes [5 terms, height, width] that suit `samples` [any, 3 planes, height, width].

    They are whole numbers, and at each place their squares in a plane sum to under 2²⁴.
    """
    moments = blur(blur(np.rint(np.einsum("kij,kcij->cij", samples[:, 0], samples) / 16)))
    slopes = np.rint(moments[1:] / (moments[0] + _DOUBT) * _ONE).clip(-_MAX_SLOPE, _MAX_SLOPE)
    length = np.rint(np.sqrt(_ONE**2 + slopes[0] ** 2 + slopes[1] ** 2))
    terms = [[_ONE**2 / length], slopes * _ONE / length, slopes * _ONE / (length + _ONE)]
    return np.rint(np.concatenate(terms)) / _ONE


def turn(axes: np.ndarray, planes: np.ndarray, sign: int = 1) -> np.ndarray:
    """[3 planes, any, height, width] onto `axes`, or back from them if `sign` is −1."""
    along, across, back = axes[0], sign * axes[1:3, None], sign * axes[3:, None]
    result = np.empty(planes.shape, np.float32)
    np.rint(np.multiply(planes[1:], across, out=result[1:]), out=result[1:])
    result[0] = np.rint(planes[0] * along) + result[1] + result[2]
    np.rint(np.multiply(planes[0] + result[0], back, out=result[1:]), out=result[1:])
    np.subtract(planes[1:], result[1:], out=result[1:])
    return result
