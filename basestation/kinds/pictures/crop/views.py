"""Comparing what a camera sees, whatever the light."""

import functools
from typing import NamedTuple

import numpy as np
from PIL import Image

_SIDE = 64
_REACH = 24  # pixels of shift that are looked for


class View(NamedTuple):
    edges: np.ndarray
    """Of unit length, with faint and strong edges made alike."""
    detail: float
    """The strength of the edges, as a share of the local brightness."""
    aspect: float
    """Width over height. Views of different shapes do not show the same ground."""

    @classmethod
    def of(cls, picture: np.ndarray) -> "View":
        grey = Image.fromarray(picture).convert("L").resize((_SIDE, _SIDE), Image.Resampling.BOX)
        level = np.log(np.asarray(grey, np.float32) + 16)
        edges = _blur(level, 1) - _blur(level, 3)
        even = edges / (_blur(np.abs(edges), 5) + 0.02)
        return cls(
            even / (np.linalg.norm(even) + 1e-6),
            float(edges.std()),
            picture.shape[1] / picture.shape[0],
        )

    def likeness(self, other: "View") -> float:
        """1 for the same view, and about 0 for an unrelated one."""
        return float(np.vdot(self.edges, other.edges))

    def shifted_likeness(self, other: "View") -> float:
        """At the best shift of two pixels or more."""
        shape = (2 * _SIDE, 2 * _SIDE)
        spectrum = np.fft.rfft2(self.edges, shape) * np.fft.rfft2(other.edges, shape).conj()
        steps = np.arange(-_REACH, _REACH + 1)
        scores = np.fft.irfft2(spectrum, shape)[np.ix_(steps, steps)]
        shared = np.outer(*[1 - np.abs(steps) / _SIDE] * 2)
        return float((scores / np.sqrt(shared))[np.hypot(steps[:, None], steps) >= 2].max())


def _blur(values: np.ndarray, pixels: float) -> np.ndarray:
    return _gaussian(pixels) @ values @ _gaussian(pixels).T


@functools.cache
def _gaussian(pixels: float) -> np.ndarray:
    places = np.arange(_SIDE, dtype=np.float32)
    weights = np.exp(-0.5 * ((places[:, None] - places) / pixels) ** 2)
    weights[weights < 1e-6] = 0
    return weights / weights.sum(axis=1, keepdims=True)
