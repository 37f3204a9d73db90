"""The protocol's own random numbers: NumPy does not promise a stable stream."""

from functools import cache
from statistics import NormalDist

import numpy as np

TABLE_SIZE = 4096
TABLE_UNIT = 4096  # the table entry that stands for one standard deviation


def splitmix64(seed: int, start: int, count: int) -> np.ndarray:
    """Words `start` to `start + count` of the SplitMix64 stream that begins at `seed`."""
    words = np.arange(start + 1, start + count + 1, dtype="<u8")
    words *= np.uint64(0x9E3779B97F4A7C15)
    words += np.uint64(seed)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words ^= words >> np.uint64(shift)
        words *= np.uint64(factor)
    words ^= words >> np.uint64(31)
    return words


@cache
def gaussian_table() -> np.ndarray:
    """The normal distribution's quantiles, rounded to whole multiples of 1 / TABLE_UNIT."""
    quantile = NormalDist(sigma=TABLE_UNIT).inv_cdf
    return np.round([quantile((entry + 0.5) / TABLE_SIZE) for entry in range(TABLE_SIZE)])
