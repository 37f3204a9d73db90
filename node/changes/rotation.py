"""Φ: a seeded rotation of any number of values, after which they look Gaussian."""

from functools import cache

import numpy as np

from node.sensing.seeded import splitmix64

_BLOCKS = (64, 16, 4)
_ROUNDS = 2


def rotate(values: np.ndarray, seed: int) -> np.ndarray:
    """Twice: shuffle, flip signs, and take Hadamard transforms of blocks. At least 4 values."""
    for order, signs in _rounds(seed, len(values)):
        values = values[order] * signs
        for blocks in _blocks(values):
            blocks[:] = _transform(blocks)
    return values


def unrotate(values: np.ndarray, seed: int) -> np.ndarray:
    values = values.copy()
    for order, signs in reversed(_rounds(seed, len(values))):
        for blocks in reversed(_blocks(values)):
            blocks[:] = _transform(blocks)
        values[order] = values * signs
    return values


def _rounds(seed: int, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    words = splitmix64(seed, 0, _ROUNDS * count).reshape(_ROUNDS, count)
    return [(row.argsort(), 1.0 - 2 * (row & np.uint64(1))) for row in words]


def _blocks(values: np.ndarray) -> list[np.ndarray]:
    """Whole blocks from the start, then one that ends with the values if any are left over."""
    length = next(length for length in _BLOCKS if length <= len(values))
    over = len(values) % length
    whole = values[: len(values) - over].reshape(-1, length)
    return [whole, values[None, -length:]] if over else [whole]


def _transform(blocks: np.ndarray) -> np.ndarray:
    return np.rint(blocks @ _hadamard(blocks.shape[1]))


@cache
def _hadamard(length: int) -> np.ndarray:
    places = np.arange(length)
    return (1.0 - 2 * (np.bitwise_count(places[:, None] & places) & 1)) / np.sqrt(length)
