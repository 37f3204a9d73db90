"""Fixed-rate trellis-coded quantisation of unit Gaussians.

A code of b bits picks one of 2^(b+1) levels: its lowest bit steers a shift register, which names
one level in every four, and the other bits choose among those. That is 0.6 to 3 dB better than
a Lloyd–Max quantiser, and still needs no entropy coder.
"""

from functools import cache

import numpy as np

from node.sensing.seeded import TABLE_SIZE, TABLE_UNIT, gaussian_table

MAX_BITS = 8
RUN = 64  # the register is cleared this often, so that runs can be searched side by side

_MEMORY = 3
_STATES = 1 << _MEMORY
_TAPS = (0b0100, 0b1011)  # Ungerboeck's code, for the low and the high bit of the subset
_SUBSET = np.array(
    [
        sum(((register & taps).bit_count() & 1) << place for place, taps in enumerate(_TAPS))
        for register in range(2 * _STATES)
    ]
)
_SPREAD = (0, 1.05, 1.23, 1.33, 1.41, 1.47, 1.52, 1.55, 1.57)
# The mean squared error at 0 to MAX_BITS bits.
DISTORTION = np.array([1, 0.312, 0.089, 0.0243, 0.0065, 0.00169, 0.00043, 0.00011, 0.000028])


@cache
def _levels() -> np.ndarray:
    """Row b starts with the 2^(b+1) levels of the b-bit quantiser, in rising order."""
    levels = np.zeros((MAX_BITS + 1, 2 << MAX_BITS))
    for bits in range(1, MAX_BITS + 1):
        stride = TABLE_SIZE >> (bits + 1)
        quantiles = gaussian_table()[stride // 2 :: stride]
        levels[bits, : 2 << bits] = quantiles * _SPREAD[bits] / TABLE_UNIT
    return levels


@cache
def _thresholds() -> tuple[np.ndarray, np.ndarray]:
    """Where a value gets nearer to level i + 4 than to level i, and where each width's list starts.

    The widths lie on one axis, 32 apart, so that one search serves values of mixed width.
    """
    levels = [_levels()[bits, : 2 << bits] for bits in range(MAX_BITS + 1)]
    rows = [(row[:-4] + row[4:]) / 2 + 32 * bits for bits, row in enumerate(levels)]
    return np.concatenate(rows), np.cumsum([0, *map(len, rows)])


def quantise(values: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """The codes of least squared error. Both arguments are [streams, length]; 0 bits pads."""
    axis, starts = _thresholds()
    # The four levels from `lowest` up hold the nearest of each subset.
    lowest = (axis.searchsorted(values.clip(-15, 15) + 32 * bits) - starts[bits])[..., None]
    nearest = lowest + ((np.arange(4) - lowest) & 3)
    errors = (_levels()[bits[..., None], nearest] - values[..., None]) ** 2
    errors[bits == 0] = 0
    path = _cheapest_paths(_in_runs(errors)).reshape(len(values), -1)[:, : values.shape[1]]
    chosen = np.take_along_axis(nearest, _subsets(path)[..., None], axis=-1)[..., 0]
    return (chosen >> 2 << 1 | path) * (bits > 0)


def dequantise(codes: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """The levels that `codes` stand for. Both arguments are [streams, length]."""
    return _levels()[bits, codes >> 1 << 2 | _subsets(codes & 1)]


def _in_runs(streams: np.ndarray) -> np.ndarray:
    count, length, *rest = streams.shape
    padded = np.zeros((count, length + -length % RUN, *rest), streams.dtype)
    padded[:, :length] = streams
    return padded.reshape(-1, RUN, *rest)


def _subsets(path: np.ndarray) -> np.ndarray:
    runs = _in_runs(path)
    register = runs.copy()
    for age in range(1, _MEMORY + 1):
        register[:, age:] |= runs[:, :-age] << age
    return _SUBSET[register].reshape(len(path), -1)[:, : path.shape[1]]


def _cheapest_paths(errors: np.ndarray) -> np.ndarray:
    """Viterbi's search: errors [runs, RUN, 4] -> steering bits [runs, RUN]."""
    runs = len(errors)
    # Axes: step, register, run. A register's old bits are one state, and its new bits the next.
    totals = errors.transpose(1, 2, 0).take(_SUBSET, axis=1)
    best = np.full((_STATES, runs), np.inf)
    best[0] = 0
    from_low, from_high = totals[:, :_STATES], totals[:, _STATES:]
    for total, low, high in zip(totals, from_low, from_high, strict=True):
        total += best.repeat(2, 0)
        np.minimum(low, high, out=best)
    oldest = from_high < from_low
    lanes = np.arange(runs)
    earlier = (np.arange(_STATES)[:, None] >> 1) * runs + lanes + oldest * (_STATES // 2 * runs)
    visited = [best.argmin(axis=0) * runs + lanes]
    for links in earlier.reshape(RUN, -1)[:0:-1]:
        visited.append(links[visited[-1]])
    return (np.array(visited[::-1]) // runs & 1).T
