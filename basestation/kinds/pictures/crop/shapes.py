"""Keeping a drawn region on the same ground when a camera's pictures gain or lose their edges."""

from typing import NamedTuple

import numpy as np

from node.crop import Area, centre_box
from node.crop.areas import Mask, Polygon, bounds_of

_SLACK = 0.01


class Shape(NamedTuple):
    aspect: float
    """Width over height."""
    all_shown: bool
    """If not, it is the middle of the camera's view."""

    @classmethod
    def of(cls, size: tuple[int, ...], all_shown: bool) -> "Shape":
        return cls(size[0] / size[1], bool(all_shown))


class Place(NamedTuple):
    """Where a region was drawn: a box or a polygon."""

    area: Area
    drawn_on: Shape | None

    def on(self, picture: Shape) -> Area | None:
        """None if the picture does not show all of it."""
        if self.drawn_on is None or self.drawn_on.all_shown == picture.all_shown:
            return self.area
        corners = np.array(_corners(self.area))
        if picture.all_shown:
            middle = centre_box(picture.aspect, self.drawn_on.aspect)
            corners = middle[:2] + corners * middle[2:]
        else:
            middle = centre_box(self.drawn_on.aspect, picture.aspect)
            corners = (corners - middle[:2]) / middle[2:]
        if np.abs(corners - 0.5).max() > 0.5 + _SLACK:
            return None
        polygon = Polygon(tuple(map(tuple, corners.clip(0, 1).tolist())))
        return polygon if isinstance(self.area, Polygon) else polygon.bounds


def outline_of(area: Area) -> list[list[tuple[float, float]]]:
    """Lines through points, as shares of the picture's sides."""
    if not isinstance(area, Mask):
        return [[*_corners(area), _corners(area)[0]]]
    pixels, size = np.pad(np.asarray(area.image), 1), area.image.size
    lines = []
    for axis, step in ((0, (1, 0)), (1, (0, 1))):
        starts = np.argwhere(np.diff(pixels, axis=axis))[:, ::-1] - step
        lines += (np.stack([starts, starts + step], axis=1) / size).round(4).tolist()
    return lines


def _corners(area: Area) -> list[tuple[float, float]]:
    if isinstance(area, Polygon):
        return list(area.corners)
    left, top, width, height = bounds_of(area)
    return [(left, top), (left + width, top), (left + width, top + height), (left, top + height)]
