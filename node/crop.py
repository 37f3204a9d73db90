"""Crop measurements: the one definition that the node and the station share."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from typing import TypeVar

import numpy as np
from PIL import Image

from node.errors import SparsefieldError

Box = tuple[float, float, float, float]
"""Left, top, width and height, as shares of the picture's sides."""

Value = TypeVar("Value", float, np.ndarray)

WHOLE: Box = (0, 0, 1, 1)
FRAME = "frame"
"""The name of the region that is the whole picture."""
MAX_REGIONS = 63
MAX_NAME_BYTES = 32

_DARK_BELOW = 25
_BURNT_LEVEL = 250
_BURNT_SHARE = 0.35
_STRIP_PIXELS = 1 << 17


@dataclasses.dataclass(frozen=True)
class Reading:
    """One region of one picture."""

    cover: float
    """Per cent of its pixels that are canopy."""
    gcc: float
    """G / (R + G + B) of its channel means, as PhenoCam defines it; 0 if it is black."""
    brightness: float
    """(R + G + B) / 3 of its channel means."""
    burnt: bool
    """Whether over 35% of its pixels have a channel at 250 or more."""

    @property
    def dark(self) -> bool:
        return self.brightness < _DARK_BELOW


def excess_green(gcc: Value, brightness: Value) -> Value:
    """2G − R − B of the channel means, in grey levels."""
    return 3 * brightness * (3 * gcc - 1)


def canopy_margin(pixels: np.ndarray) -> np.ndarray:
    """Above zero where R/G < 0.95, B/G < 0.95 and 2G − R − B > 20, which is Canopeo's rule.

    It counts twentieths of a grey level, so that 8-bit pictures need no division.
    """
    red, green, blue = (pixels[..., channel].astype(np.int16) for channel in range(3))
    return np.minimum(19 * green - 20 * np.maximum(red, blue), 10 * (2 * green - red - blue - 20))


def measure(image: Image.Image, box: Box = WHOLE) -> Reading:
    """The reading of the part `box` of `image`, which is RGB."""
    sums, canopy, burnt, count = np.zeros(3), 0, 0, 0
    for strip in _strips(image, box):
        channels = b"".join(strip.tobytes("raw", channel) for channel in "RGB")
        red, green, blue = planes = np.frombuffer(channels, np.uint8).reshape(3, -1)
        sums += planes.sum(axis=1, dtype=np.uint32)
        canopy += int(np.count_nonzero(canopy_margin(planes.T) > 0))
        burnt += int(np.count_nonzero(np.maximum(np.maximum(red, green), blue) >= _BURNT_LEVEL))
        count += red.size
    total = float(sums.sum())
    brightness = total / (3 * count)
    gcc = float(sums[1]) / total if total else 0.0
    return Reading(100 * canopy / count, gcc, brightness, burnt > _BURNT_SHARE * count)


def pixel_box(box: Box, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """Left, top, right and bottom at the nearest pixel edges, holding at least one pixel."""
    (left, right), (top, bottom) = map(_pixel_span, box[:2], box[2:], size)
    return left, top, right, bottom


def centre_box(aspect: float, wanted: float) -> Box:
    """The largest middle part of a picture that has the `wanted` width over height."""
    across, down = min(1, wanted / aspect), min(1, aspect / wanted)
    return (1 - across) / 2, (1 - down) / 2, across, down


def check_box(name: str, box: Box) -> None:
    left, top, width, height = box
    spans = ((left, left + width), (top, top + height))
    if not all(0 <= start < end <= 1 + 1e-6 for start, end in spans):
        raise SparsefieldError(
            f"{name} is {list(box)}, but must be [left, top, width, height] inside the picture,"
            " as shares of its sides from 0 to 1"
        )


def check_region_name(name: str) -> None:
    fits = name.isprintable() and 0 < len(name.encode()) <= MAX_NAME_BYTES
    if not fits or name != name.strip() or name == FRAME:
        raise SparsefieldError(
            f"region {name!r}: a name is 1 to {MAX_NAME_BYTES} bytes of printable text with no"
            f" space at its ends, and {FRAME!r} stands for the whole picture"
        )


def check_regions(regions: Mapping[str, Box]) -> None:
    if len(regions) > MAX_REGIONS:
        raise SparsefieldError(f"there are {len(regions)} regions, and the limit is {MAX_REGIONS}")
    for name, box in regions.items():
        check_region_name(name)
        check_box(f"region {name}", box)


def _pixel_span(start: float, length: float, side: int) -> tuple[int, int]:
    first, end = (min(side, math.floor(share * side + 0.5)) for share in (start, start + length))
    first = min(first, side - 1)
    return first, max(first + 1, end)


def _strips(image: Image.Image, box: Box) -> Iterator[Image.Image]:
    """Small enough to stay in the cache, and to take no memory to speak of."""
    left, top, right, bottom = pixel_box(box, image.size)
    rows = max(1, _STRIP_PIXELS // (right - left))
    for first in range(top, bottom, rows):
        yield image.crop((left, first, right, min(bottom, first + rows)))


def cropped(image: Image.Image, box: Box) -> Image.Image:
    return image if box == WHOLE else image.crop(pixel_box(box, image.size))
