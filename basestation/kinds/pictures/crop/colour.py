"""Whether a frame shows colours that canopy could be told by."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from PIL import Image

from node.crop import Reading, measure
from node.packet import one_frame, parse
from node.ways import way_of
from node.ways.shaped import Shaped

LEAST_COVER = 0.5
"""Per cent. A picture with more canopy than this has colour."""

_NO_COVER = 0.1  # under the least that a node can report
_GREY_GCC = 0.0003  # from a third: a step of the node's reading
_GREY_LEVELS = 3  # between the channels' means
_MAGENTA = 0.08  # of brightness, by which green falls short of both red and blue
_STRONG_TINT = 0.25  # of brightness, between the channels' means
_SOIL_HUES = (0.15, 1.1)  # where green lies, from blue at 0 to red at 1
_ONE_COLOUR_LEVELS, _ONE_COLOUR_SHARE = 1.0, 0.05


def is_colourless(picture: np.ndarray, whole: Reading) -> bool:
    """As under infrared at night, grey or tinted. `picture` owes nothing to other frames."""
    if whole.cover >= LEAST_COVER:
        return False
    pixels = picture.reshape(-1, 3).astype(np.float32)
    red, green, blue = means = pixels.mean(axis=0, dtype=float)
    if min(red, blue) - green > _MAGENTA * means.mean():
        return True
    is_bare, is_even = whole.cover < _NO_COVER, abs(whole.gcc - 1 / 3) < _GREY_GCC
    if is_bare and is_even and np.ptp(means) <= _GREY_LEVELS:
        return True
    # Bare soil by day has one colour too, and its cover is a true zero.
    warmth = red - blue
    is_soil = warmth > _GREY_LEVELS and _SOIL_HUES[0] < (green - blue) / warmth < _SOIL_HUES[1]
    is_tinted = np.ptp(means) > _STRONG_TINT * means.mean()
    return bool((is_bare or is_even) and not is_soil and (is_tinted or _has_one_colour(pixels)))


def seen_alone(packets: Sequence[bytes]) -> np.ndarray | None:
    """A frame's picture from its own measurements, if its reconstruction may remember others.

    A change frame has none: the node has checked its reconstruction against the picture.
    """
    from basestation.pictures.quality import to_bytes
    from basestation.pictures.scene import Scene
    from basestation.pictures.shaped import observe

    if way_of(packets[0]) is not Shaped:
        return None
    frame = one_frame(map(parse, packets))
    return to_bytes(observe(frame, Scene(frame[0].size))[0].picture)


def as_seen(picture: np.ndarray, whole: Reading) -> Reading:
    """For a node that sends no readings: `whole` with the colour of the frame's own picture."""
    own = measure(Image.fromarray(picture))
    return dataclasses.replace(whole, cover=own.cover, gcc=own.gcc)


def _has_one_colour(pixels: np.ndarray) -> bool:
    """Whether the pixels lie along one line in red, green and blue."""
    *across, along = np.linalg.eigvalsh(np.cov(pixels.T)).clip(0)
    return np.sqrt(sum(across)) < _ONE_COLOUR_LEVELS + _ONE_COLOUR_SHARE * np.sqrt(along)
