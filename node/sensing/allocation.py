"""Sharing a frame's bits among its bands. Whole numbers only: node and station must agree."""

from typing import NamedTuple

import numpy as np

from node.sensing.trellis import MAX_BITS

GAIN_DB = 3  # one step of a band's gain

_WHOLE = 32  # shares are counted in 32nds of a band's rows

# A schedule lists what a band gets as its gain rises: (share of rows, bits a row, dB it takes).
# The first measures a picture that stands alone. The others suit ever quieter scenes: fewer rows
# at more bits, and other rows each frame, so that the station's memory fills in the fine bands.
_OPENINGS = [
    [(32, 1, 0), (32, 2, 5), (32, 3, 10), (32, 4, 16)],
    [(4, 2, 0), (8, 2, 5), (16, 2, 10), (16, 3, 15), (32, 3, 17)],
    [(2, 2, 0), (4, 2, 5), (8, 2, 10), (8, 3, 14), (16, 3, 18), (32, 3, 24)],
    [(2, 2, 0), (2, 3, 5), (4, 3, 8), (8, 3, 14), (16, 3, 20), (16, 4, 25), (32, 4, 28)],
]


def _schedule(opening: list[tuple[int, int, int]]) -> np.ndarray:
    """After its opening, every schedule adds a bit for each 6 dB."""
    _, bits, decibels = opening[-1]
    finer = [(_WHOLE, bits + more, decibels + 6 * more) for more in range(1, MAX_BITS - bits + 1)]
    return np.array([(0, 0, 0), *opening, *finer]).T


_SCHEDULES = [_schedule(opening) for opening in _OPENINGS]


class Allocation(NamedTuple):
    """For each band: its rows, their bits, and how many of the first rows have one bit more."""

    rows: np.ndarray
    bits: np.ndarray
    finer: np.ndarray


def allocate(gains: np.ndarray, lengths: np.ndarray, schedule: int, budget: int) -> Allocation:
    """Take the bands' steps in order of gain less cost in dB until `budget` bits are spent."""
    shares, bits, decibels = _SCHEDULES[schedule]
    rows = -(-lengths[:, None] * shares // _WHOLE)
    costs = np.diff(rows * bits).ravel()
    order = np.argsort(decibels[1:] - GAIN_DB * gains[:, None], axis=None, kind="stable")
    spent = costs[order].cumsum()
    taken = int(spent.searchsorted(budget, side="right"))
    steps = np.bincount(order[:taken] // (len(bits) - 1), minlength=len(gains))
    result = Allocation(rows[np.arange(len(gains)), steps], bits[steps], np.zeros_like(steps))
    if taken < len(order):
        band, step = divmod(int(order[taken]), len(bits) - 1)
        left = budget - (spent[taken - 1] if taken else 0)
        if shares[step + 1] == shares[step]:
            result.finer[band] = left
        else:
            result.bits[band] = bits[step + 1]
            result.rows[band] += left // bits[step + 1]
    return result


def first_rows(counter: int, lengths: np.ndarray) -> np.ndarray:
    """Where each band's run of rows starts. Bit reversal makes successive runs tile the band.

    The high bits stir the low ones, so that every second or fourth frame still covers it in time.
    """
    return int(f"{counter ^ counter >> 4:08b}"[::-1], 2) * lengths >> 8
