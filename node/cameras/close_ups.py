"""Part of an original, as sharp as its bytes allow."""

import io
import math
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, features

from node.crop import WHOLE, Box, centre_box, pixel_box
from node.crop.boxes import overlap, part_of, relative_to
from node.errors import SparsefieldError
from node.protocol.card import Setup
from node.protocol.orders import MOST_CLOSE_UP_PIXELS, CloseUp
from node.protocol.radio_tags import EPOCHS

_LEAST_BITS_A_PIXEL = 0.25
_FILE_BYTES = 280  # of an AVIF with nothing in it
_QUALITIES = range(14, 91, 2)
_OPTIONS: dict[str, Any] = {"subsampling": "4:4:4", "speed": 6, "max_threads": 1}
_SHRINKING = 0.7
_CANDIDATES = 100


class Original(NamedTuple):
    place: int
    """On the card. It rises with each frame."""
    epoch: int
    sequence: int
    clock: float
    name: str
    setup: str


ORIGINALS = """
    SELECT f.id, epoch, sequence, clock, name, setup FROM frames f
    CROSS JOIN pictures ON frame_id = f.id JOIN setups s ON s.id = setup_id WHERE bytes"""


def nearest_originals(db: Connection, wish: CloseUp) -> list[tuple[Original, int]]:
    """The nearest first, each with its seconds from that frame, which may have been thinned out."""
    own = "epoch % ?1 = ?2"
    query = f"SELECT clock FROM frames ORDER BY {own} DESC, abs(sequence - ?3), id DESC LIMIT 1"
    frame = (EPOCHS, wish.epoch, wish.sequence)
    if (found := db.execute(query, frame).fetchone()) is None:
        return []
    order = f"({own} AND sequence = ?3) DESC, abs(clock - ?4), abs(sequence - ?3)"
    rows = db.execute(f"{ORIGINALS} ORDER BY {order} LIMIT ?5", (*frame, *found, _CANDIDATES))
    originals = [Original(*row) for row in rows]
    return [(each, int(np.clip(each.clock - found[0], -1e9, 1e9))) for each in originals]


def cut_out(
    image: Image.Image, original: Original, wish: CloseUp, allowed: Box
) -> tuple[Image.Image, Box]:
    """The part that is asked for, as far as it is `allowed`, and where that is in its frame."""
    crop = Setup.from_json(original.setup).crop
    aspect = image.width * crop[2] / (image.height * crop[3])
    shown = part_of(crop, centre_box(aspect, wish.aspect) if wish.aspect else WHOLE)
    box = overlap(part_of(shown, overlap(wish.box, WHOLE) or WHOLE), allowed)
    # A box is at least a pixel wide, which must not reach over the edge of what is allowed.
    edges, limits = (pixel_box(each or allowed, image.size) for each in (box, allowed))
    left, top = map(max, edges[:2], limits[:2])
    right, bottom = map(min, edges[2:], limits[2:])
    if not box or right <= left or bottom <= top:
        raise SparsefieldError("that part lies outside the crop in the node's own file")
    return image.crop((left, top, right, bottom)), relative_to(crop, box)


def as_avif(image: Image.Image, most_bytes: int) -> bytes:
    """At full resolution if the bytes allow, and without the camera's metadata."""
    if not features.check("avif"):
        raise SparsefieldError("the node's Pillow cannot write AVIF: install it from PyPI")
    pixels = min(MOST_CLOSE_UP_PIXELS, 8 * max(1, most_bytes - _FILE_BYTES) / _LEAST_BITS_A_PIXEL)
    scale = min(1, math.sqrt(pixels / (image.width * image.height)))
    while True:
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        bare = Image.fromarray(np.asarray(image.resize(size, Image.Resampling.LANCZOS)))
        if file := _best_within(bare, most_bytes):
            return file
        if size == (1, 1):
            raise SparsefieldError(f"no picture fits into {most_bytes} bytes")
        scale *= _SHRINKING


def _best_within(image: Image.Image, most_bytes: int) -> bytes | None:
    best, qualities = None, _QUALITIES
    while qualities:
        file, middle = io.BytesIO(), len(qualities) // 2
        image.save(file, "AVIF", quality=qualities[middle], **_OPTIONS)
        if file.tell() <= most_bytes:
            best, qualities = file.getvalue(), qualities[middle + 1 :]
        else:
            qualities = qualities[:middle]
    return best
