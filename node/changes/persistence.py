"""How much an error matters: one in a still part of the scene stays for many frames."""

from collections.abc import Sequence

import numpy as np

from node.changes.planes import blur, enlarge, extend, pool
from node.changes.wavelet import Level

_STILL = 4  # times as much as an error in a part that keeps changing
_HALFWAY = 0.015  # bits a pixel: change at which half of that is lost
_USUAL = 0.05  # bits a pixel: change at which the weight is one
_PRESENT_SHARE = 0.2
_POWERS = (1, 1, 1, 0.7, 0.4)  # by level. The light soon changes what is coarse.


def weights(
    picture: Sequence[Level], guesses: Sequence[Sequence[Level]], price: float
) -> list[np.ndarray]:
    """For the cells of each level, from how far `picture` and its guess are from the mean."""
    shape = picture[2].low.shape[1:]
    change = np.zeros(shape, np.float32)
    for depth in 1, 2, 3:
        first, mean, _ = (guess.detail for guess in guesses[depth])
        energy = (1 - _PRESENT_SHARE) * (first - mean) ** 2
        energy = (energy + _PRESENT_SHARE * (picture[depth].detail - mean) ** 2).sum(axis=(0, 1))
        factor = max(depth - 1, 1)
        change += enlarge(pool(energy) if depth == 1 else energy, factor, shape) / factor**2
    weight = _weight(blur(change) / (64 * price)) / _weight(_USUAL)
    result = []
    for depth, level in enumerate(picture):
        cells = tuple(side // 2 for side in level.low.shape[1:])
        if depth > 1:
            weight = pool(extend(weight, level.low.shape[1:])) / 4
        result.append(enlarge(weight, 1 if depth else 2, cells) ** _POWERS[min(depth, 4)])
    return result


def _weight(change: np.ndarray | float) -> np.ndarray:
    return 1 + (_STILL - 1) / (1 + np.asarray(change) / _HALFWAY)
