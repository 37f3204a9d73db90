"""The dense Φ: independent seeded Gaussian entries, over one 64×64 RGB tile."""

import numpy as np

from node.sensing.seeded import TABLE_UNIT, gaussian_table, splitmix64

TILE = 64
TILE_VALUES = TILE * TILE * 3

_BLOCK_ROWS = 8
_WORDS_IN_ROW = TILE_VALUES // 4


def matrix_rows(seed: int, first: int, count: int) -> np.ndarray:
    """Rows of Φ, [count, n], over pixels in row, column, channel order. Entries are N(0, 1)."""
    words = splitmix64(seed, first * _WORDS_IN_ROW, count * _WORDS_IN_ROW)
    entries = (gaussian_table() / TABLE_UNIT).take(words.view("<u2") >> 4)
    return entries.reshape(count, TILE_VALUES)


def measure(values: np.ndarray, seed: int, rows: int) -> np.ndarray:
    """y = Φx for x [tiles, n], giving [tiles, rows]. Exact when x is whole; Φ is never held."""
    columns = values.T.astype(np.float64)
    blocks = [
        matrix_rows(seed, first, min(_BLOCK_ROWS, rows - first)) @ columns
        for first in range(0, rows, _BLOCK_ROWS)
    ]
    return np.concatenate(blocks).T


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


def _sources(length: int, tiles: int) -> np.ndarray:
    return np.arange(tiles * TILE) * length // (tiles * TILE)
