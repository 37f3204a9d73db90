"""Storing each original beside its frame, and measuring every region on it."""

import collections
import io
import logging
import zlib
from pathlib import Path
from sqlite3 import Connection

from PIL import Image
from tqdm import tqdm

from basestation.admin.importing.filling import find_frame
from basestation.admin.importing.reader import Card, CardFrame
from basestation.admin.importing.remeasuring import Remeasuring
from basestation.kinds.pictures.originals import is_paired, save_original
from basestation.store.database import transaction
from basestation.store.room import check_room
from basestation.store.streams import Filed
from node.crop import cropped
from node.errors import PacketError, SparsefieldError
from node.packet import describe
from node.pictures import decode_picture, fit_picture, read_file

log = logging.getLogger(__name__)


def pair_originals(
    db: Connection, data: Path, card: Card, node: str, frames: list[CardFrame]
) -> collections.Counter[str]:
    """Counts the originals that are measured, those that are missing, and the damaged."""
    counts: collections.Counter[str] = collections.Counter()
    found = []
    for frame in frames:
        try:
            if row := find_frame(db, node, frame, card.packets(frame)):
                found.append((frame, row._replace(packets=row.packets if frame.picture else [])))
        except PacketError:
            counts["unreadable"] += bool(frame.picture)
    remeasuring = Remeasuring(db, found)
    kept = [(frame, frame.picture, row) for frame, row in found if frame.picture]
    for frame, path, row in tqdm(kept, "pairing", unit="picture", disable=None, leave=False):
        picture_id, lacking = row.repeats or row.id, remeasuring.lacking(frame, row)
        if is_paired(db, picture_id) and not lacking:
            continue
        if not path.is_file():
            counts["missing"] += 1
            continue
        try:
            image = _original(path, frame)
            png, measured = _as_sent(image, frame, row), remeasuring.measure(image, frame, row)
        except SparsefieldError as error:
            log.warning("%s", error)
            counts["unreadable"] += 1
            continue
        check_room(data)
        with transaction(db):
            save_original(db, picture_id, path.name, png)
            remeasuring.save(row, measured)
        counts["measured"] += 1
    return counts


def _original(path: Path, frame: CardFrame) -> Image.Image:
    data = read_file(path)
    if zlib.crc32(data) != frame.crc:
        raise SparsefieldError(f"{path}: it has been changed or damaged since the node wrote it")
    return decode_picture(data, path)


def _as_sent(image: Image.Image, frame: CardFrame, row: Filed) -> bytes:
    file, size = io.BytesIO(), describe(row.packets).size
    Image.fromarray(fit_picture(cropped(image, frame.setup.crop), size)).save(file, "PNG")
    return file.getvalue()
