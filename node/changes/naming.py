"""Which of its references a node names in a frame."""

from collections.abc import Mapping

import numpy as np

from node.changes.planes import blur, enlarge, pool
from node.changes.reference import Reference

_MUCH_WORSE = (
    0.5  # likeness, against the best, at which the newest is passed over, as after a night
)
_NEARLY_AS_GOOD = 1.5  # unlikeness, against the newest's, up to which an older one is named too


def most_useful(
    picture: np.ndarray, frame: int, references: Mapping[int, Reference]
) -> dict[int, Reference]:
    """The newest, and the older one that looks most like `picture`. Nearest first."""
    present = _texture(picture)
    kept: list[tuple[float, int, Reference]] = []
    for number in sorted((number for number in references if number < frame), reverse=True):
        reference = references[number]
        if reference.picture.shape == picture.shape:
            kept.append((float(_texture(reference.picture) @ present), number, reference))
            kept[1:] = sorted(kept[1:])[-1:]
    if len(kept) == 2:
        newest, older = (likeness for likeness, _, _ in kept)
        if newest < _MUCH_WORSE * older:
            del kept[0]
        elif 1 - older > _NEARLY_AS_GOOD * (1 - newest):
            del kept[1]
    return {number: reference for _, number, reference in kept}


def _texture(picture: np.ndarray) -> np.ndarray:
    """The edges of the green channel, at unit length."""
    green = pool(picture[..., 1].astype(np.float32))
    fine = (green - enlarge(blur(blur(pool(green))), 2, green.shape) / 4).ravel()
    return fine / (np.linalg.norm(fine) + 1)
