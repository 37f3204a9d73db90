"""Keeping a drawn region on the same ground when a camera's pictures gain or lose their edges."""

from typing import NamedTuple

from node.crop import Box, centre_box

_SLACK = 0.01


class Shape(NamedTuple):
    aspect: float
    """Width over height."""
    all_shown: bool
    """If not, it is the middle of the camera's view."""

    @classmethod
    def of(cls, size: tuple[int, ...], all_shown: bool) -> "Shape":
        return cls(size[0] / size[1], bool(all_shown))


class DrawnBox(NamedTuple):
    box: Box
    drawn_on: Shape | None

    def on(self, picture: Shape) -> Box | None:
        """None if the picture does not show all of it."""
        if self.drawn_on is None or self.drawn_on.all_shown == picture.all_shown:
            return self.box
        left, top, width, height = self.box
        if picture.all_shown:
            x, y, across, down = centre_box(picture.aspect, self.drawn_on.aspect)
            return x + left * across, y + top * down, width * across, height * down
        x, y, across, down = centre_box(self.drawn_on.aspect, picture.aspect)
        left, top, width, height = (
            (left - x) / across,
            (top - y) / down,
            width / across,
            height / down,
        )
        if min(left, top, 1 - left - width, 1 - top - height) < -_SLACK:
            return None
        return max(0, left), max(0, top), width, height
