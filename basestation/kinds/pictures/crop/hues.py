"""The colours that no packet carries: redness, and the greenness of the canopy alone."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from PIL import Image

from basestation.kinds.pictures.crop.colour import LEAST_COVER
from node.crop import Area
from node.crop.leaves import Margin, Taught, margin_for
from node.crop.readings import pixels_in

_EDGE_PIXELS = 2


class Hues(NamedTuple):
    rcc: float | None
    """R / (R + G + B) of the region's channel means."""
    canopy_gcc: float | None
    """G / (R + G + B) of its canopy's. None if it has next to none."""


def hues_of(image: Image.Image, area: Area, margin: Margin) -> Hues:
    """Of an original."""
    return Hues(_redness(image, area), _canopy_greenness(image, area, margin))


def estimate_hues(
    picture: np.ndarray, areas: Mapping[int, Area], leaf: Taught | None
) -> dict[int, Hues]:
    """Of a reconstruction. It blends the edges of leaves with the soil, so they are left out."""
    image = Image.fromarray(picture)
    core = margin_for(image, leaf)(picture) > 0
    for _ in range(_EDGE_PIXELS):
        around = np.pad(core, 1, "edge")
        core = core & around[:-2, 1:-1] & around[2:, 1:-1] & around[1:-1, :-2] & around[1:-1, 2:]
    leaves = Image.fromarray(picture * core[..., None])
    return {
        id_: Hues(_redness(image, area), _canopy_greenness(leaves, area, _is_not_black))
        for id_, area in areas.items()
    }


def _redness(image: Image.Image, area: Area) -> float | None:
    sums = np.sum([part.sum(axis=1, dtype=np.uint32) for part in pixels_in(image, area)], 0, float)
    return float(sums[0] / sums.sum()) if sums.any() else None


def _canopy_greenness(image: Image.Image, area: Area, margin: Margin) -> float | None:
    sums, count, leaves = np.zeros(3), 0, 0
    for planes in pixels_in(image, area):
        canopy = planes.compress(margin(planes.T) > 0, axis=1)
        sums += canopy.sum(axis=1, dtype=np.uint32)
        count, leaves = count + planes.shape[1], leaves + canopy.shape[1]
    has_canopy = 100 * leaves >= LEAST_COVER * count and sums.any()
    return float(sums[1] / sums.sum()) if has_canopy else None


def _is_not_black(pixels: np.ndarray) -> np.ndarray:
    return pixels[:, 0] | pixels[:, 1] | pixels[:, 2]
