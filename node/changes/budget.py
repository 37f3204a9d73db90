"""Guessing what a level will cost at any price, so that a frame's bits can be shared out.

A price is the squared error that one bit is worth.
"""

import numpy as np

from node.changes.planes import pool

PRICE = 0.13
"""For a step of one."""

_RUNGS = 8  # in an octave
_LADDER = np.arange(-4 * _RUNGS, 44 * _RUNGS) / _RUNGS  # log₂ of prices, and of energies
_USUAL_WORTH = 27  # rungs by which a cell's energy must usually pass the price


def energies(residual: np.ndarray) -> np.ndarray:
    """Of each cell."""
    return pool(np.square(residual, dtype=np.float32))


def demand(energy: np.ndarray) -> np.ndarray:
    """The bits that cells of these energies would take, at each price of a fixed ladder."""
    rungs = (np.log2(energy[energy > 1]) - _LADDER[0]) * _RUNGS
    counts = np.bincount(rungs.astype(np.intp).clip(max=len(_LADDER) - 1), minlength=len(_LADDER))
    above = counts[::-1].cumsum()[::-1]
    octaves_above = (above[::-1].cumsum()[::-1] - above / 2) / _RUNGS
    # A cell is dearer to name where few are measured, and where many fall just short.
    usual, fewer = (np.pad(above[by:], (0, by)) for by in (_USUAL_WORTH, _USUAL_WORTH + _RUNGS))
    rarity, crowding = np.log2(energy.size / (usual + 1)), np.log2((usual + 3) / (fewer + 3))
    least = _LADDER + 2.72 + 0.037 * rarity + (0.032 + 0.016 * rarity) * crowding
    bits = np.interp(np.maximum.accumulate(least), _LADDER, 4.4 * above + 2 * octaves_above)
    return bits + 1e-6 * (_LADDER[-1] + 1 - _LADDER)


def shifted(curve: np.ndarray, price: float, bits: float) -> np.ndarray:
    """A `demand`, slid along the prices and then scaled until it gives `bits` at `price`."""
    slide = np.clip(np.log2(price_for(curve, bits + 10) / price), -1, 1) / 2
    curve = np.interp(_LADDER + slide, _LADDER, curve)
    return curve * (bits + 10) / (bits_at(curve, price) + 10)


def bits_at(curve: np.ndarray, price: float) -> float:
    return float(np.interp(np.log2(price), _LADDER, curve))


def price_for(curve: np.ndarray, bits: float) -> float:
    """The price at which a `demand` comes to `bits`."""
    return max(1.0, float(2 ** np.interp(-bits, -curve, _LADDER)))


def error_after(curve: np.ndarray, bits: float) -> float:
    """The squared error that is left when `bits` of a `demand` have been met."""
    return float(np.diff(-curve.clip(min=bits)) @ np.exp2(_LADDER[1:]))
