"""Crop measurements: the one definition that the node and the station share."""

from node.crop.areas import Area
from node.crop.boxes import WHOLE, Box, centre_box, check_box, cropped, pixel_box
from node.crop.layout import (
    FRAME,
    MAX_NAME_BYTES,
    MAX_REGIONS,
    Layout,
    check_region_name,
    check_regions,
)
from node.crop.leaves import canopy_margin
from node.crop.readings import Reading, excess_green, measure

__all__ = [
    "FRAME",
    "MAX_NAME_BYTES",
    "MAX_REGIONS",
    "WHOLE",
    "Area",
    "Box",
    "Layout",
    "Reading",
    "canopy_margin",
    "centre_box",
    "check_box",
    "check_region_name",
    "check_regions",
    "cropped",
    "excess_green",
    "measure",
    "pixel_box",
]
