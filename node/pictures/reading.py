"""Reading picture files as upright 8-bit RGB."""

import io
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from node.errors import SparsefieldError
from node.pictures.videos import how_to_extract, is_video
from node.pictures.wholeness import is_whole

MAX_SOURCE_PIXELS = 80_000_000
MAX_FILE_BYTES = 500_000_000

# Averaging pixels down to this many times the wanted size is quick, and barely shows in the result.
_OVERSAMPLING = 8

FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF"]
_SENSOR_LEVELS = 64  # The grey levels that 14 bits reach, if 16 are white.


def load_picture(path: Path, size: tuple[int, int] = (64, 64)) -> np.ndarray:
    """The picture at `path`, fitted to `size` (width, height), as uint8 [height, width, 3]."""
    return fit_picture(open_picture(path, at_least=_OVERSAMPLING * max(size)), size)


def fit_picture(image: Image.Image, size: tuple[int, int]) -> np.ndarray:
    """The centre of `image` at `size` (width, height), by Lanczos resampling."""
    shape = size[0] / size[1]
    width, height = min(image.width, image.height * shape), min(image.height, image.width / shape)
    left, top = (image.width - width) / 2, (image.height - height) / 2
    box = left, top, min(image.width, left + width), min(image.height, top + height)
    return np.asarray(image.resize(size, Image.Resampling.LANCZOS, box, _OVERSAMPLING))


def open_picture(source: Path, at_least: int | None = None) -> Image.Image:
    """The file `source`. With `at_least`, it may be reduced, to sides no shorter than that."""
    return decode_picture(read_file(source), source, at_least)


def read_file(path: Path) -> bytes:
    if is_video(path):
        raise SparsefieldError(f"{path} {how_to_extract(path)}")
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size <= MAX_FILE_BYTES:
                # A device or a pipe declares no size, and may never end.
                return file.read() if path.is_file() else file.read(MAX_FILE_BYTES)
        cause: object = f"it is larger than the limit of {MAX_FILE_BYTES // 10**6} MB"
    except OSError as error:
        cause = error.strerror
    raise SparsefieldError(f"{path}: cannot read the picture: {cause}")


def decode_picture(data: bytes, source: object, at_least: int | None = None) -> Image.Image:
    """If that is quicker, at a reduced scale whose sides are `at_least` long."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(data), formats=FORMATS) as file,
        ):
            if file.width * file.height > MAX_SOURCE_PIXELS:
                raise Image.DecompressionBombError
            if at_least:
                file.draft(None, (at_least, at_least))
            bits = _declared_bits(file, data)
            file.load()
            if not is_whole(file, data):
                raise ValueError("it was only partly written")
            ImageOps.exif_transpose(file, in_place=True)
            return _as_rgb(file, bits)
    except Image.DecompressionBombError:
        cause = f"it is larger than the limit of {MAX_SOURCE_PIXELS // 10**6} million pixels"
    except UnidentifiedImageError:
        cause = "it is damaged, or not a JPEG, PNG, WebP, TIFF, BMP, GIF, PPM or AVIF picture"
    except Exception as error:  # Pillow's decoders raise many kinds on a damaged file.
        cause = getattr(error, "strerror", None) or str(error)
    raise SparsefieldError(f"{source}: cannot read the picture: {cause}")


def _declared_bits(file: Any, data: bytes) -> int:
    """Of a sample, where Pillow does not itself scale by the white that the file declares."""
    if file.format == "TIFF":
        return max(file.tag_v2.get(ExifTags.Base.BitsPerSample, (1,)))
    if file.format == "PPM":
        how = file.tile[0].args
        return 16 if how == "I;16B" or how[-1] == 65535 else 8
    return data[24] if file.format == "PNG" else 8


def _as_rgb(image: Image.Image, bits: int) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips these modes instead of scaling them.
        white = 1 if image.mode == "F" else 4095 if bits == 12 else 65535
        grey = np.asarray(image, np.float32) / white
        if not (grey.min() >= 0 and grey.max() <= 1):
            raise ValueError(f"its values do not lie between 0 and {white}")
        image = Image.fromarray(np.round(grey * 255).astype(np.uint8))
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(backdrop, image.convert("RGBA"))
    image = image if image.mode == "RGB" else image.convert("RGB")
    if bits == 16 and np.max(image.getextrema()) <= _SENSOR_LEVELS:
        raise ValueError(
            "it is a 16-bit file whose values all fit in 14 bits, so it is either nearly black or"
            " holds a sensor's 10, 12 or 14 bits. Scale those so that 65,535 is white: multiply"
            " 12-bit values by 16"
        )
    return image
