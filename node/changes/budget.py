"""Guessing what a level will cost at any price, so that a frame's bits can be shared out.

A price is the squared error that one bit is worth.
"""

import numpy as np

from node.changes.planes import pool

PRICE = 0.13
"""For a step of one."""

_RUNGS_AN_OCTAVE = 4
_LADDER = np.arange(-8 * _RUNGS_AN_OCTAVE, 44 * _RUNGS_AN_OCTAVE) / _RUNGS_AN_OCTAVE  # log₂ price
_EXCESS = (_LADDER - _LADDER[:, None]).astype(np.float32)  # of a cell's energy over a price
_USUAL_WORTH = 10.5  # bits. A cell with less energy than this is seldom measured.
_CELL_BITS = (2 * _EXCESS + 1).clip(0, 48) / (1 + (_USUAL_WORTH / np.exp2(_EXCESS.clip(-9, 9))) ** 3)


def energies(residual: np.ndarray) -> np.ndarray:
    """Of each cell."""
    return pool(residual * residual)


def demand(energy: np.ndarray) -> np.ndarray:
    """The bits that cells of these energies would take, at each price of a fixed ladder."""
    rungs = np.rint((np.log2(energy[energy > 0]) - _LADDER[0]) * _RUNGS_AN_OCTAVE).astype(np.intp)
    counts = np.bincount(rungs.clip(0, len(_LADDER) - 1), minlength=len(_LADDER))
    bits = _CELL_BITS @ counts.astype(np.float32)
    # The fewer cells are measured, the more it costs to name one, and the more it must be worth.
    naming = 0.85 * np.log2(energy.size / (bits / 10 + 0.1)).clip(min=1.5)
    bits = np.interp(_LADDER + np.log2((4 + naming) * 1.4 / _USUAL_WORTH), _LADDER, bits)
    return bits + 1e-6 * (_LADDER[-1] + 1 - _LADDER)


def bits_at(curve: np.ndarray, price: float) -> float:
    return float(np.interp(np.log2(price), _LADDER, curve))


def price_for(curve: np.ndarray, bits: float) -> float:
    """The price at which a `demand` comes to `bits`."""
    return max(1.0, float(2 ** np.interp(-bits, -curve, _LADDER)))


def error_after(curve: np.ndarray, bits: float) -> float:
    """The squared error that is left when `bits` of a `demand` have been met."""
    return float(np.diff(-curve.clip(min=bits)) @ np.exp2(_LADDER[1:]))
