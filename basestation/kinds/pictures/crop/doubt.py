"""How far a drawn region's cover may be from what its node would measure."""

import math
from collections.abc import Callable
from sqlite3 import Connection

import numpy as np

from basestation.kinds.pictures.crop.readings import picture_with_whole
from basestation.kinds.pictures.crop.regions import whole_ids
from basestation.kinds.pictures.crop.shapes import Shape
from basestation.support.picture_files import pixels_of
from basestation.support.sampling import evenly
from node import crop
from node.crop import Area
from node.crop.areas import bounds_of, inside

_PICTURES = 5
_LEAST = 1.0
_SPREADS = ((0, 6), (100, 2))
"""Over what is green, and what is within five grey levels of it; and the weight of each."""


def cover_doubt(picture: np.ndarray, error: float, area: Area, cover: float, whole: float) -> float:
    """In points, for an estimate of `cover`, where the node found `whole` in all of the picture.

    One part is for the edges of leaves, which a picture of that `error` misplaces. The other is
    for leaves finer than a pixel, as of grass: it is how far the estimate would move if the
    canopy were spread evenly over all that is green, or nearly so. The weights are fitted.
    """
    margin, size = crop.canopy_margin(picture), (picture.shape[1], picture.shape[0])
    left, top, right, bottom = edges = crop.pixel_box(bounds_of(area), size)
    chosen, threshold = inside(area, edges, size), min(0, np.quantile(margin, 1 - whole / 100))
    moves = []
    for slack, weight in _SPREADS:
        within = (green := margin >= threshold - slack)[top:bottom, left:right]
        share = (within if chosen is None or not chosen.any() else within[chosen]).mean()
        moves.append(weight * abs(min(100, whole * share / green.mean()) - cover))
    at_edges = math.sqrt(cover * max(0, 100 - cover)) * error / 100
    return _LEAST + math.hypot(at_edges, min(moves))


def doubt_of_curve(
    db: Connection,
    node_id: int,
    estimates: np.ndarray,
    area_on: Callable[[Shape, float], Area | None],
) -> float | None:
    """The mean over a few of these readings, which are a `CURVE`. None if there are none."""
    doubts, whole = [], whole_ids(db, node_id)
    for reading in evenly(estimates, _PICTURES):
        if row := picture_with_whole(db, int(reading["frame_id"]), whole):
            try:
                picture = pixels_of(row["file"])
            except (OSError, RuntimeError):  # One damaged picture must not cost a whole table.
                continue
            shape = Shape.of(picture.shape[1::-1], row["all_shown"])
            if area := area_on(shape, reading["captured"]):
                figures = float(reading["cover"]), row["cover"]
                doubts.append(cover_doubt(picture, row["error"], area, *figures))
    return round(float(np.mean(doubts)), 1) if doubts else None
