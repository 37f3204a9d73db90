"""The 9/7 wavelet in whole numbers, by lifting. It is close to orthonormal."""

import dataclasses

import numpy as np

from node.changes.planes import extend
from node.changes.strips import few_at_a_time

_LIFTS = np.array([-6497, -217, 3616, 1817], np.float32) / 4096
_GAIN = np.float32(5413 / 4096)  # of the low band, over both directions


@dataclasses.dataclass(frozen=True)
class Level:
    """One step of a picture's decomposition."""

    low: np.ndarray
    """[3, height, width]: the picture at half the size."""
    detail: np.ndarray
    """[3 planes, 3 directions, height, width]."""


def decompose(planes: np.ndarray) -> list[Level]:
    """From the finest level to the first whose low band is 2×2.

    The finest detail is most of the memory, and is kept as `int16`.
    """
    levels = [analyse(planes, np.int16)]
    while levels[-1].low.shape[1:] != (2, 2):
        levels.append(analyse(levels[-1].low))
    return levels


def analyse(planes: np.ndarray, dtype: type = np.float32) -> Level:
    """Sides are first extended to a multiple of 4, so that bands hold whole cells."""
    height, width = (-(-side // 4) * 2 for side in planes.shape[1:])
    low, detail = np.empty((3, height, width), np.float32), np.empty((3, 3, height, width), dtype)
    for some in few_at_a_time(planes):
        squares = extend(planes[some], (2 * height, 2 * width)).reshape(-1, height, 2, width, 2)
        bands = squares.transpose(2, 4, 0, 1, 3).copy()
        for axis in range(2):
            for step in range(4):
                _lift(bands, axis, step, _LIFTS[step])
        low[some], detail[some, 2] = np.rint(bands[0, 0] * _GAIN), np.rint(bands[1, 1] / _GAIN)
        detail[some, 0], detail[some, 1] = bands[0, 1], bands[1, 0]
    return Level(low, detail)


def synthesise(level: Level, shape: tuple[int, ...]) -> np.ndarray:
    """The planes that `level` came from, cut to `shape`."""
    _, height, width = level.low.shape
    bands = np.empty((2, 2, 3, height, width), np.float32)
    bands[0, 0] = np.rint(level.low / _GAIN)
    bands[0, 1], bands[1, 0] = level.detail[:, 0], level.detail[:, 1]
    bands[1, 1] = np.rint(level.detail[:, 2] * _GAIN)
    for axis in reversed(range(2)):
        for step in reversed(range(4)):
            _lift(bands, axis, step, -_LIFTS[step])
    planes = np.empty((3, 2 * height, 2 * width), np.float32)
    for row, column in np.ndindex(2, 2):
        planes[:, row::2, column::2] = bands[row, column]
    return planes[:, : shape[0], : shape[1]]


def _lift(bands: np.ndarray, axis: int, step: int, weight: np.float32) -> None:
    """Add to the odd samples, or to the even ones, a share of their two neighbours."""
    even, odd = bands if axis == 0 else bands.swapaxes(0, 1).swapaxes(-1, -2)
    source, target = (odd, even) if step % 2 else (even, odd)
    total = np.empty_like(source)
    inner, edge = (slice(1, None), 0) if step % 2 else (slice(-1), -1)
    np.add(source[..., 1:, :], source[..., :-1, :], out=total[..., inner, :])
    total[..., edge, :] = 2 * source[..., edge, :]
    total *= weight
    target += np.rint(total, out=total)
