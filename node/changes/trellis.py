"""The trellis quantiser of change frames: as `node.sensing.trellis`, with 256 states.

Its levels are whole numbers, and a code may have up to 11 bits.
"""

from functools import cache

import numpy as np

from node.changes.tables import MAX_CLASS
from node.sensing.seeded import TABLE_SIZE, gaussian_table

DISTORTION = np.array([1, 0.285, 0.0807, 0.022, *(0.00575 * 0.257 ** np.arange(MAX_CLASS - 3))])
"""The mean squared error of unit Gaussians at 0 to MAX_CLASS bits."""

_MEMORY = 8
_STATES = 1 << _MEMORY
_TAPS = (0o362, 0o515)  # Ungerboeck's code, for the low and the high bit of the subset
_MAX_RUN = 384  # the register is cleared between runs, so that they can be searched side by side
_SPREAD = (0, 66, 78, 85, 90, 94, 97, 99, 100, 100, 100, 100)  # in 64ths


@cache
def _subset_of() -> np.ndarray:
    low, high = (np.bitwise_count(np.arange(2 * _STATES) & taps) & 1 for taps in _TAPS)
    return (low + 2 * high).astype(np.intp)


@cache
def _levels(bits: int) -> np.ndarray:
    """The 2^(bits + 1) levels in rising order, with `TABLE_UNIT` for one standard deviation."""
    stride = TABLE_SIZE >> (bits + 1)
    return np.rint(gaussian_table()[stride // 2 :: stride] * (_SPREAD[bits] / 64))


def dequantise(codes: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """The levels that a stream of codes stands for."""
    index = codes >> 1 << 2 | _subsets(codes & 1)
    result = np.empty(len(codes))
    for width in set(bits.tolist()):
        result[bits == width] = _levels(width)[index[bits == width]]
    return result


def quantise(values: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """The codes whose levels are nearest to `values`, over the whole stream."""
    nearest = np.empty((len(values), 4), np.intp)
    errors = np.empty((len(values), 4), np.float32)
    for width in set(bits.tolist()):
        levels, these = _levels(width), values[bits == width, None]
        lowest = ((levels[:-4] + levels[4:]) / 2).searchsorted(these)
        nearest[bits == width] = index = lowest + (np.arange(4) - lowest & 3)
        # Every class is meant to end with about the same error, so each counts alike.
        errors[bits == width] = (levels[index] - these) ** 2 / DISTORTION[width]
    path = _cheapest_paths(_in_runs(errors)).ravel()[: len(values)]
    return nearest[np.arange(len(values)), _subsets(path)] >> 2 << 1 | path


def _in_runs(stream: np.ndarray) -> np.ndarray:
    """The fewest runs of equal length, the last filled with zeros."""
    count = -(-len(stream) // _MAX_RUN)
    runs = np.zeros((count, -(-len(stream) // count), *stream.shape[1:]), stream.dtype)
    runs.reshape(-1, *stream.shape[1:])[: len(stream)] = stream
    return runs


def _subsets(path: np.ndarray) -> np.ndarray:
    runs = _in_runs(path)
    register = runs.copy()
    for age in 1, 2, 4:  # Each round doubles how far back the register reaches.
        register[:, age:] |= register[:, :-age] << age
    register[:, _MEMORY:] |= runs[:, :-_MEMORY] << _MEMORY
    return _subset_of()[register].ravel()[: len(path)]


def _cheapest_paths(errors: np.ndarray, lanes: int = 32) -> np.ndarray:
    """Viterbi's search: errors [runs, steps, 4] -> steering bits [runs, steps]."""
    runs, steps, _ = errors.shape
    if runs > lanes:
        return np.concatenate(
            [_cheapest_paths(errors[at : at + lanes]) for at in range(0, runs, lanes)]
        )
    best = np.full((_STATES, runs), np.inf, np.float32)
    best[0] = 0
    oldest = np.empty((steps, _STATES, runs), bool)
    for error, came_from_high in zip(errors.transpose(1, 2, 0).copy(), oldest, strict=True):
        total = error.take(_subset_of(), axis=0)
        total += best.repeat(2, axis=0)
        np.less(total[_STATES:], total[:_STATES], out=came_from_high)
        np.minimum(total[:_STATES], total[_STATES:], out=best)
    links, path = oldest.tobytes(), []
    for run, state in enumerate(best.argmin(axis=0).tolist()):
        for step in reversed(range(steps)):
            path.append(state & 1)
            state = (state + _STATES * links[(step * _STATES + state) * runs + run]) >> 1
    return np.array(path).reshape(runs, steps)[:, ::-1]
