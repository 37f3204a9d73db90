"""Pictures of pots whose cover is known."""

import numpy as np
from PIL import Image

SIDE = 96
THIRDS = {f"pot-{n + 1}": (n / 3, 0, 1 / 3, 1) for n in range(3)}

_random = np.random.default_rng(0)


def _blotches(cells):
    coarse = Image.fromarray(_random.random((cells, cells), np.float32))
    return np.asarray(coarse.resize((SIDE, SIDE), Image.Resampling.BICUBIC))


_LIGHT = 0.45 + 1.1 * _blotches(9)[..., None]
_ORDER = np.hstack(
    [
        third.ravel().argsort().argsort().reshape(third.shape) / third.size
        for third in np.hsplit(_blotches(12), 3)
    ]
)


def pots(*covers, leaf=(70, 130, 55)):
    """Three strips with those covers, in per cent. Leaves are as bright as the soil."""
    is_leaf = np.repeat(covers, SIDE // 3) / 100 > _ORDER
    return (
        (np.where(is_leaf[..., None], leaf, (125, 102, 70)) * _LIGHT).clip(0, 255).astype(np.uint8)
    )
