"""Specks of colour, which a grower reads as disease: their measure, and the bound on a refiner's.

Pictures here are [height, width, 3] in grey levels. A pixel's fine colour is its colour less its
grey, less that blurred.
"""

import numpy as np
from scipy import ndimage

MOST_INVENTED = 35
"""Grey levels of `invented_colour` that no picture from a refiner may pass."""

_BLUR = 1.5
_REACH = 3  # pixels within which the original may have the colour
_ALLOWED = 6  # grey levels of fine colour that a refiner may add
_PASSES = 6  # cutting one pixel's colour shifts its neighbours' blur, so it takes a few


def invented_colour(original: np.ndarray, picture: np.ndarray) -> float:
    """The most by which `picture`'s fine colour is longer than any near it in `original`."""
    return float((_length(_fine_colour(picture)) - _longest_near(original, _REACH)).max())


def without_new_spots(measured: np.ndarray, refined: np.ndarray) -> np.ndarray:
    """`refined`, with its fine colour cut to little more than `measured` has beside each pixel.

    Whatever a network does on a scene unlike any that it learnt from, it cannot paint a speck.
    """
    limit = _longest_near(measured.clip(0, 255), 1) + _ALLOWED
    refined = refined.clip(0, 255)
    for _ in range(_PASSES):
        colour = _fine_colour(refined)
        length = _length(colour)
        if (length < limit + 1).all():
            break
        excess = 1 - limit / np.maximum(length, limit)
        refined = (refined - np.moveaxis(colour * excess, 0, -1)).clip(0, 255)
    return refined


def _fine_colour(picture: np.ndarray) -> np.ndarray:
    """[3, height, width]."""
    planes = np.moveaxis(picture, -1, 0).astype(np.float32, order="C")
    colour = planes - planes.mean(axis=0)
    return colour - ndimage.gaussian_filter(colour, (0, _BLUR, _BLUR))


def _length(colour: np.ndarray) -> np.ndarray:
    return np.sqrt((colour**2).sum(axis=0))


def _longest_near(picture: np.ndarray, reach: int) -> np.ndarray:
    return ndimage.maximum_filter(_length(_fine_colour(picture)), 2 * reach + 1)
