"""Which part of a picture is sent, and at what size."""

import dataclasses
import math

from node.cameras.settings import CameraSettings
from node.packets.limits import MAX_SIDE, MIN_SIDE
from node.settings import Sensing


def sensing_for(settings: CameraSettings, size: tuple[int, int]) -> Sensing:
    """For a cropped picture of `size`."""
    if not settings.keeps_aspect:
        return settings.sensing
    return dataclasses.replace(settings.sensing, size=in_own_shape(size, settings.sensing.size))


def in_own_shape(size: tuple[int, int], like: tuple[int, int]) -> tuple[int, int]:
    """`size`, scaled to about as many pixels as `like` has."""
    scale = max(math.sqrt(math.prod(like) / math.prod(size)), MIN_SIDE / min(size))
    width, height = (min(MAX_SIDE, round(side * scale)) for side in size)
    return width, height
