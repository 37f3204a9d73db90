"""Crop readings of a region, from a reconstruction."""

import dataclasses
from collections.abc import Mapping

import numpy as np
from PIL import Image

from basestation.kinds.pictures.crop.shapes import DrawnBox, Shape
from node import crop
from node.crop import Box, Reading

_SHARPENING = 0.5
_SHARPENING_PIXELS = 1.5


class RegionEstimator:
    """`whole` is the node's reading of the same view, which then corrects each region's."""

    def __init__(self, picture: np.ndarray, whole: Reading | None) -> None:
        from scipy import ndimage  # Slow to import, and most cameras have no drawn region.

        self._image = Image.fromarray(picture)
        margin = crop.canopy_margin(picture).astype(np.float32)
        # A reconstruction bleeds colour across the edges of leaves.
        margin += _SHARPENING * (margin - ndimage.gaussian_filter(margin, _SHARPENING_PIXELS))
        self._canopy = margin > 0
        self._gcc_shift = 0.0
        if whole:
            # As many pixels as the node counted, the greenest first.
            bare = round(margin.size * (1 - whole.cover / 100))
            self._canopy[:] = False
            self._canopy.flat[margin.argsort(axis=None)[bare:]] = True
            self._gcc_shift = whole.gcc - crop.measure(self._image).gcc

    def of(self, box: Box) -> Reading:
        plain = crop.measure(self._image, box)
        left, top, right, bottom = crop.pixel_box(box, self._image.size)
        cover = 100 * float(self._canopy[top:bottom, left:right].mean())
        return dataclasses.replace(plain, cover=cover, gcc=plain.gcc + self._gcc_shift)


def estimate_regions(
    picture: np.ndarray, whole: Reading | None, drawn: Mapping[int, DrawnBox]
) -> dict[int, Reading]:
    """`whole` is given only for a picture that shows all that its node measured."""
    shape = Shape.of(picture.shape[1::-1], whole is not None)
    if not (boxes := {id_: box for id_, each in drawn.items() if (box := each.on(shape))}):
        return {}
    estimator = RegionEstimator(picture, whole)
    return {region_id: estimator.of(box) for region_id, box in boxes.items()}
