"""Crop readings of a region, from a reconstruction."""

import dataclasses
from collections.abc import Mapping

import numpy as np
from PIL import Image

from basestation.kinds.pictures.crop.hues import Hues, estimate_hues
from basestation.kinds.pictures.crop.shapes import Place, Shape
from node import crop
from node.crop import Area, Reading
from node.crop.areas import bounds_of, inside
from node.crop.leaves import Taught, margin_for

_SHARPENING = 0.5
_SHARPENING_PIXELS = 1.5


class RegionEstimator:
    """`whole` is the node's reading of the same view, which then corrects each region's."""

    def __init__(
        self, picture: np.ndarray, whole: Reading | None, leaf: Taught | None = None
    ) -> None:
        from scipy import ndimage  # Slow to import, and most cameras have no drawn region.

        self._image = Image.fromarray(picture)
        margin = margin_for(self._image, leaf)(picture).astype(np.float32)
        # A reconstruction bleeds colour across the edges of leaves.
        margin += _SHARPENING * (margin - ndimage.gaussian_filter(margin, _SHARPENING_PIXELS))
        self.canopy = margin > 0
        self._gcc_shift = 0.0
        if whole:
            # As many pixels as the node counted, the greenest first.
            bare = round(margin.size * (1 - whole.cover / 100))
            self.canopy[:] = False
            self.canopy.flat[margin.argsort(axis=None)[bare:]] = True
            self._gcc_shift = whole.gcc - crop.measure(self._image).gcc

    def of(self, area: Area) -> Reading:
        plain = crop.measure(self._image, area)
        left, top, right, bottom = edges = crop.pixel_box(bounds_of(area), self._image.size)
        canopy, chosen = self.canopy[top:bottom, left:right], inside(area, edges, self._image.size)
        cover = 100 * float(
            (canopy if chosen is None or not chosen.any() else canopy[chosen]).mean()
        )
        return dataclasses.replace(plain, cover=cover, gcc=plain.gcc + self._gcc_shift)


def estimate_regions(
    picture: np.ndarray, whole: Reading | None, drawn: Mapping[int, Place], leaf: Taught | None
) -> tuple[dict[int, Reading], dict[int, Hues]]:
    """`whole` is given only for a picture that shows all that its node measured."""
    shape = Shape.of(picture.shape[1::-1], whole is not None)
    if not (areas := {id_: area for id_, each in drawn.items() if (area := each.on(shape))}):
        return {}, {}
    estimator = RegionEstimator(picture, whole, leaf)
    by_region = {region_id: estimator.of(area) for region_id, area in areas.items()}
    return by_region, estimate_hues(picture, areas, leaf)
