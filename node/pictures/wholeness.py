"""Noticing half-written files that their decoders would complete with grey, black or noise."""

import io
import re
from typing import NamedTuple

import numpy as np
from PIL import Image

_ZEROS = bytes(512)  # A disk's sector that was never written.
_MARKER = re.compile(rb"\xff([^\x00\xd0-\xd7\xff])")
_HUFFMAN, _SCAN, _END = 0xC4, 0xDA, 0xD9
_SEQUENTIAL, _PROGRESSIVE = (0xC0, 0xC1), 0xC2
_READ_AHEAD = b"\xff\x00" * 16


def is_whole(image: Image.Image, data: bytes) -> bool:
    """`image` has been loaded from `data`, and not yet turned or converted."""
    match image.format:
        case "JPEG" | "MPO":
            return _jpeg_is_whole(image, data)
        case "PNG":
            return _png_is_whole(data)
        case "WEBP":
            return not data[: 8 + int.from_bytes(data[4:8], "little")].endswith(_ZEROS)
        case "GIF":
            return not data.endswith(_ZEROS) or data.rstrip(b"\0").endswith(b"\0;")
        case "AVIF":
            return not data.endswith(_ZEROS)
    return not (_ZEROS in data and _breaks_off(image))


class _Jpeg(NamedTuple):
    scans: list[slice]
    ended: bool
    sequential: bool
    lacking: set[tuple[int, int]]
    """The components' coefficients whose last bit no scan brings."""
    zeros_are_flat: bool
    """Whether its codes write an even area as zero bytes."""


def _jpeg_is_whole(image: Image.Image, data: bytes) -> bool:
    jpeg = _outline(data)
    if jpeg.lacking:
        return False
    if not jpeg.sequential:
        return True
    last = jpeg.scans[-1]
    written = data[: last.stop] if jpeg.ended else data.rstrip(b"\0")
    if not jpeg.zeros_are_flat and written.find(_ZEROS, last.start) >= 0:
        return False
    corner = np.asarray(image.getpixel((image.width - 1, image.height - 1)))
    if len(jpeg.scans) > 1 or (jpeg.ended and np.abs(corner - 128).max() > 1):
        return True
    # At an end marker libjpeg fills what is missing with grey. With none, it asks for more.
    with Image.open(io.BytesIO(written + _READ_AHEAD), formats=["JPEG"]) as again:
        again.draft(None, (1, 1))
        try:
            again.load()
        except OSError:
            return False
    return True


def _outline(data: bytes) -> _Jpeg:
    scans: list[slice] = []
    lacking: set[tuple[int, int]] = set()
    sequential = flat = False
    marker = _MARKER.search(data, 2)
    while marker and (code := marker[1][0]) != _END:
        start = marker.end()
        end = start + max(2, int.from_bytes(data[start : start + 2]))
        body, marker = data[start + 2 : end], _MARKER.search(data, end)
        if code in (*_SEQUENTIAL, _PROGRESSIVE) and not scans:
            sequential = code != _PROGRESSIVE
            lacking = {(component, place) for component in body[6::3] for place in range(64)}
        elif code == _SCAN:
            scans.append(slice(end, marker.start() if marker else len(data)))
            first, last, bits = (0, 63, 0) if sequential else body[-3:]
            if not bits & 15:
                lacking -= {(each, at) for each in body[1:-3:2] for at in range(first, last + 1)}
        while code == _HUFFMAN and len(body) > 17:
            # The first table of detail: is its all-zero code the end of a block?
            flat |= body[0] == 0x10 and body[17] == 0
            body = body[17 + sum(body[1:17]) :]
    return _Jpeg(scans, bool(marker), sequential, lacking, flat)


def _png_is_whole(data: bytes) -> bool:
    """Decoding does not look at the checksums."""
    with Image.open(io.BytesIO(data), formats=["PNG"]) as again:
        try:
            again.verify()
        except (OSError, SyntaxError):
            return False
    return True


def _breaks_off(image: Image.Image) -> bool:
    """Whether a photograph gives way to pure zeros for the rest of an uncompressed file.

    A frame around a picture is black on both sides, and a subject on black tapers off.
    """
    if not (box := image.getbbox(alpha_only=False)):
        return False
    _, top, _, bottom = box
    before, after, row = top, image.height - bottom, max(top, bottom - 2)
    if image.format == "BMP":  # It is written from the bottom up.
        before, after, row = after, before, min(bottom - 1, top + 1)
    last = np.asarray(image.crop((0, row, image.width, row + 1))).reshape(image.width, -1)
    is_photograph = last.any(axis=1).mean() > 0.9 and len(np.unique(last, axis=0)) > 2
    return bool(after and not before and is_photograph)
