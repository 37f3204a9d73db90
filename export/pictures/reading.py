"""From a user's folders to the pictures that training holds in memory."""

import datetime
import itertools
import logging
import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageOps
from tqdm import tqdm

from basestation.admin.importing.reader import open_card
from export.pictures.collection import MIN_PICTURES, Collection
from export.pictures.holding_out import first_held_day
from node import crop
from node.errors import SparsefieldError
from node.packet import parse
from node.pictures import list_pictures, no_pictures, open_picture
from node.pictures.dates import picture_time
from node.protocol.card import INDEX
from node.sensing.dense import TILE

log = logging.getLogger(__name__)

_KEPT_SIDE = 256
_SITE_PICTURES = 2000  # at that side; minutes of training cannot make use of more


Size = tuple[int, int]


class _Framing(NamedTuple):
    size: Size
    box: crop.Box


_UNFRAMED = _Framing((TILE, TILE), crop.WHOLE)


class _Shot(NamedTuple):
    folder: Path
    time: float
    image: Image.Image


def read_collection(
    roots: Sequence[Path],
    size: Size | None = None,
    box: crop.Box | None = None,
    fine_tuning: bool = True,
) -> Collection:
    """Fine-tuning takes an even sample of a large folder, and leaves out the nights.

    A node's originals folder says how its pictures were cropped and sized.
    """
    found = dict.fromkeys(list_pictures(roots, cards=True))
    if not (files := sorted(found, key=lambda path: path.parent)):
        raise no_pictures(roots)
    cards = [
        folder for folder in dict.fromkeys(f.parent for f in files) if (folder / INDEX).exists()
    ]
    framings = {} if size and box else {folder: _framing(folder) for folder in cards}
    size = size or statistics.mode([each.size for each in framings.values()] or [_UNFRAMED.size])
    side = max(_KEPT_SIDE, *size)
    stride = math.ceil(len(files) / _SITE_PICTURES * (side / _KEPT_SIDE) ** 2)
    if fine_tuning and stride > 1:
        log.info("reading one in %d of the %d pictures", stride, len(files))
        files = files[::stride]
    shots = [
        _Shot(path.parent, picture_time(path).time, image)
        for path in tqdm(files, "reading", unit="picture", disable=None)
        if (image := _read(path, box or framings.get(path.parent, _UNFRAMED).box, side))
        and not (fine_tuning and crop.measure(image).dark)
    ]
    if len(shots) < MIN_PICTURES:
        unfit = f" besides {len(files) - len(shots)} dark or unreadable" * (len(files) > len(shots))
        raise SparsefieldError(
            f"{', '.join(map(str, roots))}: found {len(shots)} pictures{unfit}, and training needs"
            f" {MIN_PICTURES} or more"
        )
    folders = [list(group) for _, group in itertools.groupby(shots, lambda shot: shot.folder)]
    held = None
    if day := first_held_day([shot.time for shot in shots]):
        folders = [sorted(folder, key=lambda shot: shot.time) for folder in folders]
        held = [sum(datetime.date.fromtimestamp(s.time) >= day for s in each) for each in folders]
    elif len(folders) == len(shots):
        folders = [shots]
    return Collection([[shot.image for shot in folder] for folder in folders], size, day, held)


def _framing(folder: Path) -> _Framing:
    with open_card(folder) as card:
        newest = card.frames[-1]
        framing = _Framing(parse(card.packets(newest)[0]).size, newest.setup.crop)
    log.info("%s: sent at %dx%d from the rectangle %s", folder, *framing.size, list(framing.box))
    return framing


def _read(path: Path, box: crop.Box, side: int) -> Image.Image | None:
    try:
        image = open_picture(path, at_least=math.ceil(2 * side / min(box[2:])))
    except SparsefieldError as error:
        log.warning("%s; training goes on without it", error)
        return None
    image = image.crop(crop.pixel_box(box, image.size))
    if min(image.size) > side:
        return ImageOps.cover(image, (side, side), Image.Resampling.LANCZOS)
    return image
