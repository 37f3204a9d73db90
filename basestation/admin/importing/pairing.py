"""Storing each original beside its frame, as the node measured it."""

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
from basestation.kinds.pictures.originals import is_paired, save_original
from basestation.store.database import transaction
from basestation.store.room import check_room
from node.crop import cropped
from node.errors import SparsefieldError
from node.packet import describe
from node.pictures import decode_picture, fit_picture, read_file

log = logging.getLogger(__name__)


def pair_originals(
    db: Connection, data: Path, card: Card, node: str, frames: list[CardFrame]
) -> collections.Counter[str]:
    """Counts the originals that are missing, and those that are damaged."""
    counts: collections.Counter[str] = collections.Counter()
    kept = [(frame, frame.picture) for frame in frames if frame.picture]
    for frame, path in tqdm(kept, "pairing", unit="picture", disable=None, leave=False):
        try:
            packets = card.packets(frame)
            row = find_frame(db, node, frame, packets)
            if not row or is_paired(db, row.repeats or row.id):
                continue
            if not path.is_file():
                counts["missing"] += 1
                continue
            png = _as_measured(path, frame, describe(row.packets).size)
        except SparsefieldError as error:
            log.warning("%s", error)
            counts["unreadable"] += 1
            continue
        check_room(data)
        with transaction(db):
            save_original(db, row.repeats or row.id, path.name, png)
    return counts


def _as_measured(path: Path, frame: CardFrame, size: tuple[int, int]) -> bytes:
    data, box = read_file(path), frame.setup.crop
    if zlib.crc32(data) != frame.crc:
        raise SparsefieldError(f"{path}: it has been changed or damaged since the node wrote it")
    image = decode_picture(data, path)
    file = io.BytesIO()
    Image.fromarray(fit_picture(cropped(image, box), size)).save(file, "PNG")
    return file.getvalue()
