"""Picture files that say what they are, wherever they are copied to."""

import contextlib
import io

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

_TAG = ExifTags.Base.ImageDescription


def write_png(picture: np.ndarray, description: str, level: int = 3) -> bytes:
    file, text = io.BytesIO(), PngImagePlugin.PngInfo()
    text.add_text("Description", description)
    Image.fromarray(picture).save(file, "PNG", compress_level=level, pnginfo=text)
    return file.getvalue()


def write_avif(picture: np.ndarray, description: str, quality: int) -> bytes:
    file, exif = io.BytesIO(), Image.Exif()
    exif[_TAG] = description
    options = {"quality": quality, "subsampling": "4:4:4", "speed": 10, "max_threads": 1}
    Image.fromarray(picture).save(file, "AVIF", exif=exif, **options)
    return file.getvalue()


def pixels_of(file: bytes) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(file)))


def size_of(file: bytes) -> tuple[int, int]:
    return Image.open(io.BytesIO(file)).size


def as_png(file: bytes) -> bytes:
    """A PNG as it is, or an AVIF written again. A damaged one is given as it is too."""
    with contextlib.suppress(OSError, RuntimeError, KeyError):
        image = Image.open(io.BytesIO(file), formats=["AVIF"])
        return write_png(np.asarray(image), image.getexif()[_TAG], level=1)
    return file
