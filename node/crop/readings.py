"""The reading of one region of one picture."""

import dataclasses
from collections.abc import Iterator
from typing import TypeVar

import numpy as np
from PIL import Image

from node.crop.areas import Area, bounds_of, inside
from node.crop.boxes import WHOLE, pixel_box
from node.crop.leaves import Taught, margin_for

Value = TypeVar("Value", float, np.ndarray)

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


def measure(image: Image.Image, box: Area = WHOLE, leaf: Taught | None = None) -> Reading:
    """The reading of the part `box` of `image`, which is RGB. `leaf` is a taught rule."""
    margin = margin_for(image, leaf)
    sums, canopy, burnt, count = np.zeros(3), 0, 0, 0
    for planes in pixels_in(image, box):
        red, green, blue = planes
        sums += planes.sum(axis=1, dtype=np.uint32)
        canopy += int(np.count_nonzero(margin(planes.T) > 0))
        burnt += int(np.count_nonzero(np.maximum(np.maximum(red, green), blue) >= _BURNT_LEVEL))
        count += red.size
    total = float(sums.sum())
    brightness = total / (3 * count)
    gcc = float(sums[1]) / total if total else 0.0
    return Reading(100 * canopy / count, gcc, brightness, burnt > _BURNT_SHARE * count)


def pixels_in(image: Image.Image, area: Area) -> Iterator[np.ndarray]:
    """As uint8 [3, count], in strips that stay in the cache and take no memory to speak of.

    An area so thin that it holds no pixel's centre gets those of its bounds.
    """
    left, top, right, bottom = pixel_box(bounds_of(area), image.size)
    rows, is_empty = max(1, _STRIP_PIXELS // (right - left)), True
    for first in range(top, bottom, rows):
        edges = left, first, right, min(bottom, first + rows)
        strip = image.crop(edges)
        channels = b"".join(strip.tobytes("raw", channel) for channel in "RGB")
        planes = np.frombuffer(channels, np.uint8).reshape(3, -1)
        if (chosen := inside(area, edges, image.size)) is not None:
            planes = planes.compress(chosen.ravel(), axis=1)
        is_empty = is_empty and not planes.size
        yield planes
    if is_empty:
        yield from pixels_in(image, bounds_of(area))
