"""Finding users' picture files and reading them as upright 8-bit RGB."""

import io
import os
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from node.errors import SparsefieldError

MAX_SOURCE_PIXELS = 80_000_000
MAX_FILE_BYTES = 500_000_000

# Averaging pixels down to this many times the wanted size is quick, and barely shows in the result.
_OVERSAMPLING = 8

FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF"]
_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff"}
_SUFFIXES |= {".bmp", ".gif", ".ppm", ".pgm", ".pnm", ".avif"}


def is_named_as_picture(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")


def list_pictures(paths: Iterable[Path]) -> list[Path]:
    """The pictures among `paths`, each folder giving its own in name order."""
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise SparsefieldError(f"{path}: no such file or folder")
        entries = sorted(path.iterdir()) if path.is_dir() else [path]
        found += [entry for entry in entries if is_named_as_picture(entry) and not entry.is_dir()]
    return found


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
            file.load()
            ImageOps.exif_transpose(file, in_place=True)
            return _as_rgb(file)
    except Image.DecompressionBombError:
        cause = f"it is larger than the limit of {MAX_SOURCE_PIXELS // 10**6} million pixels"
    except UnidentifiedImageError:
        cause = "it is damaged, or not a JPEG, PNG, WebP, TIFF, BMP, GIF, PPM or AVIF picture"
    except Exception as error:  # Pillow's decoders raise many kinds on a damaged file.
        cause = getattr(error, "strerror", None) or str(error)
    raise SparsefieldError(f"{source}: cannot read the picture: {cause}")


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips these modes instead of scaling them.
        white = 1 if image.mode == "F" else 65535
        grey = np.asarray(image, np.float32) / white
        if not (grey.min() >= 0 and grey.max() <= 1):
            raise ValueError(f"its values do not lie between 0 and {white}")
        image = Image.fromarray(np.round(grey * 255).astype(np.uint8))
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(backdrop, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
