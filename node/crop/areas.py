"""The ground that a region covers: a box, a polygon or a mask."""

import base64
import dataclasses
import functools
import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from node.crop.boxes import Box, check_box, cropped
from node.errors import SparsefieldError

MAX_CORNERS = 200

_MOST_MASK_PIXELS = 64_000_000
_SURE, _MOST_UNSURE = 0.15, 0.1  # of the way from black or white, and of the pixels

Edges = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""


@dataclasses.dataclass(frozen=True)
class Polygon:
    corners: tuple[tuple[float, float], ...]
    """Across and down, as shares of the picture's sides."""

    @property
    def bounds(self) -> Box:
        low, high = np.min(self.corners, axis=0), np.max(self.corners, axis=0)
        return (*low.tolist(), *(high - low).tolist())

    def inside(self, edges: Edges, size: tuple[int, int]) -> np.ndarray:
        """For each pixel within `edges`: whether an odd number of sides is left of its centre."""
        left, top, right, bottom = edges
        x, y = (np.array(self.corners) * size - (left + 0.5, top + 0.5)).T
        next_x, next_y, rows = np.roll(x, 1), np.roll(y, 1), np.arange(bottom - top)[:, None]
        row, side = np.nonzero((y <= rows) != (next_y <= rows))
        crossing = x[side] + (row - y[side]) * (next_x - x)[side] / (next_y - y)[side]
        turns = np.zeros((bottom - top, right - left + 1), bool)
        np.logical_xor.at(turns, (row, np.ceil(crossing).clip(0, right - left).astype(int)), True)
        return np.logical_xor.accumulate(turns, axis=1)[:, :-1]


@dataclasses.dataclass(frozen=True)
class Mask:
    png: bytes = dataclasses.field(repr=False)
    """Of one bit a pixel, which is set inside the region. It is stretched over the picture."""

    @classmethod
    def of(cls, inside: Image.Image) -> "Mask":
        file = io.BytesIO()
        inside.save(file, "PNG")
        return cls(file.getvalue())

    @functools.cached_property
    def image(self) -> Image.Image:
        return _open_mask(io.BytesIO(self.png)).convert("1")

    @functools.cached_property
    def bounds(self) -> Box:
        left, top, right, bottom = self.image.getbbox() or (0, 0, 0, 0)
        width, height = self.image.size
        return left / width, top / height, (right - left) / width, (bottom - top) / height

    def inside(self, edges: Edges, size: tuple[int, int]) -> np.ndarray:
        left, top, right, bottom = edges
        columns = ((np.arange(left, right) + 0.5) * self.image.width / size[0]).astype(int)
        rows = ((np.arange(top, bottom) + 0.5) * self.image.height / size[1]).astype(int)
        part = self.image.crop((0, int(rows[0]), self.image.width, int(rows[-1]) + 1))
        return np.asarray(part)[np.ix_(rows - rows[0], columns)]

    def within(self, crop: Box) -> "Mask":
        return Mask.of(cropped(self.image, crop))

    def shrunk(self, side: int) -> "Mask":
        """One that is too thin to show at that size keeps every pixel that it touches."""
        shares = self.image.convert("L").convert("F")
        shares.thumbnail((side, side), Image.Resampling.BOX, reducing_gap=None)
        levels = np.asarray(shares)
        return Mask.of(Image.fromarray(levels >= levels.max() / 2))


Area = Box | Polygon | Mask


def bounds_of(area: Area) -> Box:
    return area if isinstance(area, tuple | list) else area.bounds


def inside(area: Area, edges: Edges, size: tuple[int, int]) -> np.ndarray | None:
    """Which pixels within `edges` count, in a picture of `size`. For a box, None: all do."""
    return None if isinstance(area, tuple | list) else area.inside(edges, size)


def share_of(area: Area) -> float:
    """Of the picture."""
    pixels = inside(area, (0, 0, 512, 512), (512, 512))
    return bounds_of(area)[2] * bounds_of(area)[3] if pixels is None else float(pixels.mean())


def check_area(name: str, area: Area) -> None:
    if isinstance(area, Polygon):
        if not 3 <= len(area.corners) <= MAX_CORNERS:
            raise SparsefieldError(f"{name}: a polygon has 3 to {MAX_CORNERS} corners")
        if not all(0 <= share <= 1 for corner in area.corners for share in corner):
            raise SparsefieldError(
                f"{name}: each corner is [across, down] inside the picture,"
                " as shares of its sides from 0 to 1"
            )
        in_a_line = np.linalg.matrix_rank(np.diff(area.corners, axis=0), tol=1e-9) < 2
        if in_a_line or not share_of(area):
            raise SparsefieldError(f"{name}: its corners enclose nothing")
    elif not isinstance(area, Mask):
        check_box(name, area)
    elif not area.bounds[2]:
        raise SparsefieldError(f"{name}: its mask leaves nothing inside. Black, or 0, is inside")


def write_area(area: Area) -> Any:
    """For JSON."""
    if isinstance(area, Mask):
        return {"mask": base64.b64encode(area.png).decode()}
    return [*map(list, area.corners)] if isinstance(area, Polygon) else list(area)


def read_area(value: Any, where: str = "a region") -> Area:
    """What `write_area` gave, or a box or a polygon as a user writes it."""
    try:
        if isinstance(value, dict):
            return Mask(base64.b64decode(value["mask"]))
        if all(isinstance(corner, list | tuple) for corner in value):
            return Polygon(tuple((_number(x), _number(y)) for x, y in value))
        left, top, width, height = map(_number, value)
    except (TypeError, ValueError, KeyError, OverflowError):
        raise SparsefieldError(
            f"{where} must be a list of 4 values, [left, top, width, height];"
            " or a polygon's corners, [[across, down], ...]; or a mask's file name in quotes"
        ) from None
    return left, top, width, height


def area_setting(value: Any, folder: Path, where: str) -> Area:
    """In a mask's file, 0 is inside, as in PhenoCam's."""
    if not isinstance(value, str):
        return read_area(value, where)
    try:
        return _mask_from(_open_mask(folder / value))
    except SparsefieldError as error:
        raise SparsefieldError(f"{where}: {error}") from None


def _mask_from(image: Image.Image) -> Mask:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    levels = np.asarray(image if image.mode[0] in "IF" else image.convert("L"))
    is_known = levels >= 0  # A map's "no data" is below zero, or NaN.
    # Outside may be 1, 255 or 65535, and a JPEG's edges are blurred.
    outside = float(levels.max(initial=0, where=is_known))
    if np.mean((levels > _SURE * outside) & (levels < (1 - _SURE) * outside)) > _MOST_UNSURE:
        raise SparsefieldError("its mask has many greys: paint the inside black and the rest white")
    return Mask.of(Image.fromarray(is_known & (levels <= outside / 2)))


def _open_mask(file: Path | io.BytesIO) -> Image.Image:
    try:
        image = Image.open(file, formats=["PNG", "TIFF", "JPEG", "BMP", "GIF"])
        if image.width * image.height > _MOST_MASK_PIXELS:
            raise ValueError(f"it has more than {_MOST_MASK_PIXELS} pixels")
        ImageOps.exif_transpose(image, in_place=True)  # as the pictures are
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise SparsefieldError(f"its mask cannot be read: {error}") from None
    return image


def _number(value: Any) -> float:
    if type(value) not in (int, float):
        raise TypeError
    return float(value)
