"""Pictures as three colour planes, and small operations on planes.

Everything that a reference is made from is a whole number, held in `float32` for speed. The sums in
a matrix product stay under 2²⁴, so they are exact in any order. All else is single IEEE additions,
products, quotients and square roots, rounded to whole numbers. So every machine gets the same bits.
"""

import numpy as np

UNIT = 8
"""What stands in a plane for one grey level."""
LIMIT = 4096
"""No picture's planes reach this."""

OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]], np.float32)
"""Rows: brightness, red against blue, and both against green."""
_ORTHONORMAL = OPPONENT * np.array([[591], [724], [418]], np.float32) / 1024


def from_colours(colours: np.ndarray, unit: int = 1) -> np.ndarray:
    """Red, green and blue [3, height, width], with `unit` for a grey level, as planes."""
    planes = mix(_ORTHONORMAL * (UNIT / unit), colours)
    return np.rint(planes, out=planes)


def to_colours(planes: np.ndarray) -> np.ndarray:
    """The nearest picture, as uint8 [3, height, width]."""
    colours = mix(_ORTHONORMAL.T / UNIT, planes.clip(-LIMIT, LIMIT))
    return np.rint(colours, out=colours).clip(0, 255, out=colours).astype(np.uint8)


def mix(matrix: np.ndarray, planes: np.ndarray) -> np.ndarray:
    flat = planes.reshape(len(planes), -1).astype(np.float32, copy=False)
    return (matrix @ flat).reshape(-1, *planes.shape[1:])


def extend(planes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Repeat the last row and column until the last two axes have `shape`."""
    height, width = planes.shape[-2:]
    if (height, width) == shape:
        return planes
    larger = np.empty((*planes.shape[:-2], *shape), planes.dtype)
    larger[..., :height, :width] = planes
    larger[..., height:, :width] = planes[..., -1:, :]
    larger[..., width:] = larger[..., width - 1 : width]
    return larger


def blur(planes: np.ndarray) -> np.ndarray:
    """Weights 1, 2, 1 down and then across, with the edges repeated."""
    for _ in range(2):
        total = planes + planes
        total[..., 1:, :] += planes[..., :-1, :]
        total[..., 0, :] += planes[..., 0, :]
        total[..., :-1, :] += planes[..., 1:, :]
        total[..., -1, :] += planes[..., -1, :]
        planes = total.swapaxes(-1, -2)
    planes *= 1 / 16
    return np.rint(planes, out=planes)


def around(planes: np.ndarray) -> np.ndarray:
    """The sum over each 3×3 square, with zeros outside."""
    down = planes.copy()
    down[..., 1:, :] += planes[..., :-1, :]
    down[..., :-1, :] += planes[..., 1:, :]
    total = down.copy()
    total[..., 1:] += down[..., :-1]
    total[..., :-1] += down[..., 1:]
    return total


def pool(planes: np.ndarray) -> np.ndarray:
    """The sum of each 2×2 square. An odd row or column at the end is left out."""
    height, width = (side // 2 * 2 for side in planes.shape[-2:])
    rows = planes[..., 0:height:2, :] + planes[..., 1:height:2, :]
    return rows[..., 0:width:2] + rows[..., 1:width:2]


def enlarge(planes: np.ndarray, factor: int, shape: tuple[int, ...]) -> np.ndarray:
    """Repeat each value `factor` times both ways, then cut or extend to `shape`."""
    larger = planes.repeat(factor, axis=-1).repeat(factor, axis=-2)
    return extend(larger[..., : shape[0], : shape[1]], shape)
