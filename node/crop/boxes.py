"""Upright parts of a picture."""

import math

from PIL import Image

from node.errors import SparsefieldError

Box = tuple[float, float, float, float]
"""Left, top, width and height, as shares of the picture's sides."""

WHOLE: Box = (0, 0, 1, 1)


def pixel_box(box: Box, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """Left, top, right and bottom at the nearest pixel edges, holding at least one pixel."""
    (left, right), (top, bottom) = map(_pixel_span, box[:2], box[2:], size)
    return left, top, right, bottom


def centre_box(aspect: float, wanted: float) -> Box:
    """The largest middle part of a picture that has the `wanted` width over height."""
    across, down = min(1, wanted / aspect), min(1, aspect / wanted)
    return (1 - across) / 2, (1 - down) / 2, across, down


def part_of(outer: Box, part: Box) -> Box:
    """`part` is given as shares of `outer`."""
    left, top, width, height = outer
    return left + part[0] * width, top + part[1] * height, part[2] * width, part[3] * height


def relative_to(outer: Box, box: Box) -> Box:
    """The inverse of `part_of`."""
    left, top, width, height = outer
    return (box[0] - left) / width, (box[1] - top) / height, box[2] / width, box[3] / height


def overlap(one: Box, other: Box) -> Box | None:
    left, top = map(max, one[:2], other[:2])
    width = min(one[0] + one[2], other[0] + other[2]) - left
    height = min(one[1] + one[3], other[1] + other[3]) - top
    return (left, top, width, height) if min(width, height) > 0 else None


def check_box(name: str, box: Box) -> None:
    left, top, width, height = box
    spans = ((left, left + width), (top, top + height))
    if not all(0 <= start < end <= 1 + 1e-6 for start, end in spans):
        raise SparsefieldError(
            f"{name} is {list(box)}, but must be [left, top, width, height] inside the picture,"
            " as shares of its sides from 0 to 1"
        )


def cropped(image: Image.Image, box: Box) -> Image.Image:
    return image if box == WHOLE else image.crop(pixel_box(box, image.size))


def _pixel_span(start: float, length: float, side: int) -> tuple[int, int]:
    first, end = (min(side, math.floor(share * side + 0.5)) for share in (start, start + length))
    first = min(first, side - 1)
    return first, max(first + 1, end)
