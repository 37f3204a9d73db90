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
from basestation.store.database import transaction
from basestation.store.room import check_room
from node.crop import WHOLE, cropped
from node.errors import SparsefieldError
from node.packet import parse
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
            paired = "SELECT 1 FROM originals WHERE frame_id = ?"
            if not row or db.execute(paired, (row["id"],)).fetchone():
                continue
            if not path.is_file():
                counts["missing"] += 1
                continue
            png = _as_measured(path, frame, parse(packets[0]).size)
        except SparsefieldError as error:
            log.warning("%s", error)
            counts["unreadable"] += 1
            continue
        check_room(data)
        with transaction(db):
            db.execute(
                "INSERT OR IGNORE INTO originals SELECT id, ?, ? FROM frames WHERE id = ?",
                (path.name, png, row["id"]),
            )
    return counts


def _as_measured(path: Path, frame: CardFrame, size: tuple[int, int]) -> bytes:
    data, box = read_file(path), frame.setup.crop
    if zlib.crc32(data) != frame.crc:
        raise SparsefieldError(f"{path}: it has been changed or damaged since the node wrote it")
    # At a reduced scale a crop's edges would fall elsewhere.
    image = decode_picture(data, path, 8 * max(size) if box == WHOLE else None)
    file = io.BytesIO()
    Image.fromarray(fit_picture(cropped(image, box), size)).save(file, "PNG")
    return file.getvalue()
