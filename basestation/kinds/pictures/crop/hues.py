"""The colours that no packet carries: redness, and the greenness of the canopy alone."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from basestation.kinds.pictures.crop.colour import LEAST_COVER
from node.crop import Area
from node.crop.leaves import Margin
from node.crop.readings import pixels_in


class Hues(NamedTuple):
    rcc: float | None
    """R / (R + G + B) of the region's channel means."""
    canopy_gcc: float | None
    """G / (R + G + B) of its canopy's. None if it has next to none."""


def hues_of(image: Image.Image, area: Area, margin: Margin) -> Hues:
    sums, leaf_sums, count, leaves = np.zeros(3), np.zeros(3), 0, 0
    for planes in pixels_in(image, area):
        canopy = planes.compress(margin(planes.T) > 0, axis=1)
        sums += planes.sum(axis=1, dtype=np.uint32)
        leaf_sums += canopy.sum(axis=1, dtype=np.uint32)
        count, leaves = count + planes.shape[1], leaves + canopy.shape[1]
    has_canopy = 100 * leaves >= LEAST_COVER * count and leaf_sums.any()
    return Hues(
        float(sums[0] / sums.sum()) if sums.any() else None,
        float(leaf_sums[1] / leaf_sums.sum()) if has_canopy else None,
    )
