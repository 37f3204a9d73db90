"""Guessing what a level will cost at any price, so that a frame's bits can be shared out."""

import numpy as np

from node.changes.planes import pool

PRICE = 0.13
"""What a bit is worth in squared error, for a step of one."""

_BINS_AN_OCTAVE = 4
_OCTAVES = np.arange(-8 * _BINS_AN_OCTAVE, 44 * _BINS_AN_OCTAVE) / _BINS_AN_OCTAVE
_EXCESS = _OCTAVES - _OCTAVES[:, None]
_CELL_BITS = ((2 * _EXCESS + 1).clip(0, 48) / (1 + np.exp2(-3 * (_EXCESS - 3.4)))).astype(
    np.float32
)


def energies(residual: np.ndarray) -> np.ndarray:
    """Of each cell."""
    return pool(residual * residual)


def demand(energy: np.ndarray) -> np.ndarray:
    """The bits that cells would take, at each price of a fixed ladder."""
    bins = np.rint((np.log2(energy[energy > 0]) - _OCTAVES[0]) * _BINS_AN_OCTAVE).astype(np.intp)
    counts = np.bincount(bins.clip(0, len(_OCTAVES) - 1), minlength=len(_OCTAVES))
    return _CELL_BITS @ counts.astype(np.float32) + 1e-6 * (_OCTAVES[-1] + 1 - _OCTAVES)


def bits_at(curve: np.ndarray, price: float) -> float:
    return float(np.interp(np.log2(price), _OCTAVES, curve))


def price_for(curve: np.ndarray, bits: float) -> float:
    """The price at which a `demand` comes to `bits`."""
    return max(1.0, float(2 ** np.interp(-bits, -curve, _OCTAVES)))
