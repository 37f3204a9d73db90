"""The dense Φ: independent seeded Gaussian entries, over one 64×64 RGB tile."""

import numpy as np

from node.sensing.seeded import TABLE_UNIT, gaussian_table, splitmix64

TILE = 64
TILE_VALUES = TILE * TILE * 3

_BLOCK_ROWS = 4
_WORDS_IN_ROW = TILE_VALUES // 4


def matrix_rows(seed: int, first: int, count: int) -> np.ndarray:
    """Rows of Φ, [count, n], over pixels in row, column, channel order. Entries are N(0, 1)."""
    return (gaussian_table() / TABLE_UNIT).take(_table_places(seed, first, count))


def measure(values: np.ndarray, seed: int, rows: int) -> np.ndarray:
    """y = Φx for x [tiles, n], giving [tiles, rows]. Exact when x is whole; Φ is never held."""
    columns = values.T.astype(np.float64)
    # Filled again for each block: new arrays of this size cost more in page faults than in work.
    places = np.empty((_BLOCK_ROWS, TILE_VALUES), np.intp)
    block = np.empty(places.shape)
    sums = []
    for first in range(0, rows, _BLOCK_ROWS):
        places[:] = _table_places(seed, first, _BLOCK_ROWS)
        sums.append(gaussian_table().take(places, out=block, mode="wrap") @ columns)
    return np.concatenate(sums)[:rows].T / TABLE_UNIT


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


def _table_places(seed: int, first: int, count: int) -> np.ndarray:
    places = splitmix64(seed, first * _WORDS_IN_ROW, count * _WORDS_IN_ROW).view("<u2")
    places >>= 4
    return places.reshape(count, TILE_VALUES)


def _sources(length: int, tiles: int) -> np.ndarray:
    return np.arange(tiles * TILE) * length // (tiles * TILE)
