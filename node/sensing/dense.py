"""The dense Φ: independent seeded Gaussian entries, over one 64×64 RGB tile."""

from functools import lru_cache

import numpy as np

from node.sensing.seeded import TABLE_UNIT, gaussian_table, splitmix64

TILE = 64
TILE_VALUES = TILE * TILE * 3

_BLOCK_ROWS = 8
_MOST_HELD_ROWS = 680  # 17 MB, which keeps a running node under 70 MB
_WORDS_IN_ROW = TILE_VALUES // 4


def matrix_rows(seed: int, first: int, count: int) -> np.ndarray:
    """Rows of Φ, [count, n], over pixels in row, column, channel order. Entries are N(0, 1)."""
    return (gaussian_table() / TABLE_UNIT).take(_table_places(seed, first, count))


def measure(values: np.ndarray, seed: int, rows: int) -> np.ndarray:
    """y = Φx for x [tiles, n], giving [tiles, rows], in single precision."""
    columns, held = values.T.astype(np.float32), _held_rows(seed, min(rows, _MOST_HELD_ROWS))
    # Filled again for each block, so that it stays in the processor's cache.
    block = np.empty((_BLOCK_ROWS, TILE_VALUES), np.float32)
    sums = np.empty((-(-rows // _BLOCK_ROWS), _BLOCK_ROWS, len(values)), np.float32)
    for index, out in enumerate(sums):
        block[:] = held[index] if index < len(held) else _whole_block(seed, index)
        np.matmul(block, columns, out=out)
    return sums.reshape(-1, len(values))[:rows].T.astype(np.float64) / TABLE_UNIT


def tile_grid(size: tuple[int, int]) -> tuple[int, int]:
    """Tiles across and down."""
    return -(-size[0] // TILE), -(-size[1] // TILE)


def cut_tiles(picture: np.ndarray) -> np.ndarray:
    """Stretch a picture to whole tiles by repeating pixels, and cut it: [tiles, 64, 64, 3]."""
    height, width, _ = picture.shape
    across, down = tile_grid((width, height))
    stretched = picture[_sources(height, down)][:, _sources(width, across)]
    return stretched.reshape(down, TILE, across, TILE, 3).swapaxes(1, 2).reshape(-1, TILE, TILE, 3)


def join_tiles(tiles: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The inverse of `cut_tiles`: each pixel is the mean of its repeats."""
    across, down = tile_grid(size)
    picture = tiles.reshape(down, across, TILE, TILE, 3).swapaxes(1, 2)
    picture = picture.reshape(down * TILE, across * TILE, 3)
    for length, count in ((size[1], down), (size[0], across)):
        repeats = np.bincount(_sources(length, count))
        sums = np.add.reduceat(picture, np.cumsum(repeats) - repeats, dtype=np.float32)
        picture = (sums / repeats[:, None, None]).swapaxes(0, 1)
    return picture


@lru_cache(maxsize=1)
def _held_rows(seed: int, rows: int) -> np.ndarray:
    """Drawing Φ takes many times as long as measuring with it, and a node keeps its seed."""
    held = np.empty((-(-rows // _BLOCK_ROWS), _BLOCK_ROWS, TILE_VALUES), np.int16)
    for index, block in enumerate(held):
        block[:] = _whole_block(seed, index)
    return held


def _whole_block(seed: int, index: int) -> np.ndarray:
    """Rows of Φ, times TABLE_UNIT."""
    places = _table_places(seed, index * _BLOCK_ROWS, _BLOCK_ROWS)
    return gaussian_table().astype(np.int16).take(places, mode="wrap")


def _table_places(seed: int, first: int, count: int) -> np.ndarray:
    places = splitmix64(seed, first * _WORDS_IN_ROW, count * _WORDS_IN_ROW).view("<u2")
    places >>= 4
    return places.reshape(count, TILE_VALUES)


def _sources(length: int, tiles: int) -> np.ndarray:
    return np.arange(tiles * TILE) * length // (tiles * TILE)
