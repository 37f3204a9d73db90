"""Which pixels are canopy: by a fixed rule of colour, or by one that a camera was taught."""

import functools
from collections.abc import Callable

import numpy as np
from PIL import Image

from node.errors import SparsefieldError

PIXEL_TERMS, LINEAR_TERMS, GROUND_TERMS = 10, 4, 4
WEIGHTS = PIXEL_TERMS + GROUND_TERMS * LINEAR_TERMS

Taught = tuple[float, ...]
"""The weights of `pixel_terms`, then for each value of `ground_of` those of the linear terms."""
Margin = Callable[[np.ndarray], np.ndarray]
"""From pixels, with their channels last: above zero for canopy."""

_SHADOW = 60  # grey levels, which keep the hues of dark pixels from being noise
_GROUND_PERCENTILE, _GROUND_SAMPLE = 20, (64, 64)
_NOISE_STEP = 2  # pixels, as next neighbours share their colour in a JPEG
_MOST_NOISE = 0.5  # Allowing for more would take away leaves as well as specks.


def canopy_margin(pixels: np.ndarray) -> np.ndarray:
    """Above zero where R/G < 0.95, B/G < 0.95 and 2G − R − B > 20, which is Canopeo's rule.

    It counts twentieths of a grey level, so that 8-bit pictures need no division.
    """
    red, green, blue = (pixels[..., channel].astype(np.int16) for channel in range(3))
    return np.minimum(19 * green - 20 * np.maximum(red, blue), 10 * (2 * green - red - blue - 20))


def margin_for(image: Image.Image, leaf: Taught | None) -> Margin:
    """A taught rule adapts to the light and the noise of the whole `image`."""
    if leaf is None:
        return canopy_margin
    weights = np.array(leaf[:PIXEL_TERMS], np.float32)
    weights[:LINEAR_TERMS] += ground_of(image) @ np.reshape(leaf[PIXEL_TERMS:], (GROUND_TERMS, -1))
    return functools.partial(_taught_margin, weights)


def pixel_terms(pixels: np.ndarray) -> np.ndarray:
    """1, a, b, c and their products by pairs, along the first axis.

    With S = R + G + B: a = 10 (G − R) / (S + 60), b = 10 (G − B) / (S + 60), c = S / 382.5 − 1.
    """
    red, green, blue = (pixels[..., channel].astype(np.float32) for channel in range(3))
    total = red + green + blue
    scale = 10 / (total + _SHADOW)
    a, b, c = (green - red) * scale, (green - blue) * scale, total / 382.5 - 1
    return np.stack([np.ones_like(a), a, b, c, a * a, b * b, c * c, a * b, a * c, b * c])


def ground_of(image: Image.Image) -> np.ndarray:
    """The a, b and c of what is least green in a picture, which follow the colour of the light.

    Then its noise, which makes green specks of soil: the median change of a + b over two pixels.
    """
    step = min(_NOISE_STEP, image.width - 1)
    boxes = [(left, 0, image.width - step + left, image.height) for left in (0, step)]
    samples = np.array([image.resize(_GROUND_SAMPLE, Image.Resampling.NEAREST, b) for b in boxes])
    _, a, b, c = pixel_terms(samples.reshape(2, -1, 3))[:LINEAR_TERMS]
    noise = min(_MOST_NOISE, float(np.median(np.abs(np.diff(a + b, axis=0)))))
    return np.append(np.percentile([a[0], b[0], c[0]], _GROUND_PERCENTILE, axis=1), noise)


def check_leaf(leaf: Taught | None) -> None:
    if leaf is not None and (len(leaf) != WEIGHTS or not all(abs(each) < 1e6 for each in leaf)):
        raise SparsefieldError(
            f"leaf must be the {WEIGHTS} numbers that the station's page gave when it was taught"
        )


def _taught_margin(weights: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return np.tensordot(weights, pixel_terms(pixels), 1)
