"""Which part of a picture is sent, and at what size."""

import dataclasses

from PIL import Image

from node.cameras.settings import CameraSettings
from node.crop import WHOLE, Box, pixel_box
from node.limits import MAX_SIDE
from node.settings import Sensing


def cropped(image: Image.Image, box: Box) -> Image.Image:
    return image if box == WHOLE else image.crop(pixel_box(box, image.size))


def sensing_for(settings: CameraSettings, size: tuple[int, int]) -> Sensing:
    """For a cropped picture of `size`. Keeping the aspect ratio lengthens one side."""
    if not settings.keeps_aspect:
        return settings.sensing
    scale = min(settings.sensing.size) / min(size)
    width, height = (min(MAX_SIDE, round(side * scale)) for side in size)
    return dataclasses.replace(settings.sensing, size=(width, height))
