"""A systematic Reed–Solomon erasure code: Cauchy rows over GF(256), modulo x⁸+x⁴+x³+x²+1."""

from functools import cache

import numpy as np

MAX_SHARDS = 256


@cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    """Products [256, 256] and inverses [256]."""
    products = np.zeros((256, 256), np.uint8)
    doubled = np.arange(256)
    for bit in range(8):
        products[np.arange(256) >> bit & 1 == 1] ^= doubled.astype(np.uint8)
        doubled = doubled << 1 ^ (doubled >> 7) * 0x11D
    return products, (products == 1).argmax(axis=1).astype(np.uint8)


def _combine(weights: np.ndarray, shards: np.ndarray) -> np.ndarray:
    return np.bitwise_xor.reduce(_tables()[0][weights[:, None], shards])


def _weights(index: int, data_count: int) -> np.ndarray:
    if index < data_count:
        return (np.arange(data_count) == index).astype(np.uint8)
    return _tables()[1][index ^ np.arange(data_count)]


def shard(data: np.ndarray, index: int) -> np.ndarray:
    """One row of what `extend` gives."""
    return data[index] if index < len(data) else _combine(_weights(index, len(data)), data)


def extend(data: np.ndarray, count: int) -> np.ndarray:
    """Data shards [k, bytes] -> [count, bytes]: the data, then parity."""
    return np.vstack([data, *(shard(data, index) for index in range(len(data), count))])


def recover(shards: dict[int, np.ndarray], data_count: int) -> dict[int, np.ndarray]:
    """The data shards by index: all if any `data_count` shards came, else those that came."""
    data = {index: shard for index, shard in shards.items() if index < data_count}
    missing = [index for index in range(data_count) if index not in data]
    if not missing or len(shards) < data_count:
        return data
    products, inverses = _tables()
    known = np.stack([data.get(i, np.zeros_like(shards[max(shards)])) for i in range(data_count)])
    equations = []
    for index in sorted(shards)[len(data) : data_count]:
        weights = _weights(index, data_count)
        equations.append(np.append(weights[missing], shards[index] ^ _combine(weights, known)))
    system = np.stack(equations)
    # Every square part of a Cauchy matrix is invertible, so no pivot is zero.
    for pivot in range(len(missing)):
        row = products[inverses[system[pivot, pivot]], system[pivot]]
        system ^= products[system[:, pivot, None], row]
        system[pivot] = row
    return data | dict(zip(missing, system[:, len(missing) :], strict=True))
