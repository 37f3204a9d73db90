"""A change frame's picture as a small file. As a PNG it would take fifty times its packets."""

import functools
from collections.abc import Callable

import numpy as np

from basestation.support.picture_files import write_avif, write_png

_ROOM_BYTES, _ROOM_PIXELS = 14_000, 256 * 256
_ROOM_A_PACKET_BYTE = 6
# Best first, each with the least room, in bytes a pixel, at which it is worth trying.
_WRITERS: tuple[tuple[float, Callable[[np.ndarray, str], bytes]], ...] = (
    (1.5, write_png),
    (0.5, functools.partial(write_avif, quality=97)),
    *((0, functools.partial(write_avif, quality=quality)) for quality in (88, 82, 76, 68, 60)),
)


def pack_picture(picture: np.ndarray, description: str, frame_bytes: int) -> bytes:
    """The most faithful file that fits the room, which grows with the picture and its budget."""
    pixels = picture.size // 3
    room = max(_ROOM_BYTES * max(1, pixels / _ROOM_PIXELS), _ROOM_A_PACKET_BYTE * frame_bytes)
    for least, write in _WRITERS:
        if room >= least * pixels and len(file := write(picture, description)) <= room:
            break
    return file
