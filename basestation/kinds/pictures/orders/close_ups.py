"""The stored close-ups, and those that are on their way."""

import csv
import dataclasses
import datetime
import io
import json
from pathlib import Path
from sqlite3 import Connection, Row

import numpy as np
from PIL import Image

from basestation.kinds.pictures.orders import table
from basestation.store import streams
from basestation.support.picture_files import write_png
from basestation.support.times import Span, utc
from node.crop import Box
from node.errors import PacketError, SparsefieldError
from node.protocol.orders import MOST_CLOSE_UP_PIXELS, CloseUp, kind_of
from node.protocol.replies import Photograph

FOLDER = "close-ups"
DESCRIPTION = "A photograph: part of the camera's original, compressed, with nothing guessed."

_LISTED = """
    SELECT o.*, captured + ifnull(later, 0) AS captured, missed, box, width, height,
        length(file) AS bytes, (SELECT count(*) FROM pieces p WHERE p.order_id = o.id) AS held
    FROM orders o JOIN frames f ON f.id = frame_id LEFT JOIN close_ups c ON c.order_id = o.id
    WHERE o.node_id = ? AND o.kind = ?"""


@dataclasses.dataclass(frozen=True)
class Listed:
    id: int
    state: str
    """`waiting`, `taken` by the node, `done`, `failed` or `cancelled`."""
    problem: str | None
    progress: float
    """The share of it that has come."""
    cause: str
    """`user`, `daily` or `alert`."""
    asked: float
    asked_box: Box
    asked_bytes: int
    frame: int
    captured: float
    missed_by: float | None
    """Seconds from the picture asked for to this one, if the card no longer had that."""
    box: Box | None
    """What it shows, as shares of the camera's view."""
    width: int | None
    height: int | None
    bytes: int | None


def save_close_up(db: Connection, order: Row, wish: CloseUp, body: bytes) -> None:
    """With the frame that it is from or, if that never came, with the one asked for."""
    photograph = Photograph.from_bytes(body)
    try:
        with Image.open(io.BytesIO(photograph.avif), formats=["AVIF"]) as image:
            size = image.size
    except (OSError, ValueError, SyntaxError, RuntimeError, Image.DecompressionBombError):
        raise PacketError("it is not an AVIF") from None
    if size[0] * size[1] > 2 * MOST_CLOSE_UP_PIXELS or len(photograph.avif) > wish.most_bytes:
        raise PacketError("it is larger than was asked for")
    later, missed = photograph.later, None
    if photograph[:2] != wish[:2]:
        missed = later
        if frame_id := streams.frame_by_tag(db, order["node_id"], *photograph[:2]):
            query = (
                "SELECT a.captured - b.captured FROM frames a, frames b WHERE (a.id, b.id)=(?,?)"
            )
            later, (missed,) = 0, db.execute(query, (frame_id, order["frame_id"])).fetchone()
            db.execute("UPDATE orders SET frame_id = ? WHERE id = ?", (frame_id, order["id"]))
    row = (order["id"], later, missed, json.dumps(photograph.box), *size, photograph.avif)
    db.execute("REPLACE INTO close_ups VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def list_close_ups(db: Connection, node_id: int, count: int = -1) -> list[Listed]:
    """The last to be asked for comes first."""
    rows = db.execute(f"{_LISTED} ORDER BY o.id DESC LIMIT ?", (node_id, kind_of(CloseUp), count))
    return list(map(_listed, rows))


def find_close_up(db: Connection, node_id: int, order_id: int) -> Listed | None:
    row = db.execute(f"{_LISTED} AND o.id = ?", (node_id, kind_of(CloseUp), order_id)).fetchone()
    return _listed(row) if row else None


def file_of(db: Connection, order_id: int) -> bytes | None:
    row = db.execute("SELECT file FROM close_ups WHERE order_id = ?", (order_id,)).fetchone()
    return row and row["file"]


def format_of(path: Path) -> str:
    known = Image.registered_extensions().get(path.suffix.lower())
    if known not in ("AVIF", "PNG", "JPEG", "WEBP", "TIFF", "BMP"):
        raise SparsefieldError(f"{path}: end its name in .avif, .png, .jpg, .webp, .tif or .bmp")
    return known


def converted(avif: bytes, to: str) -> bytes:
    if to == "AVIF":
        return avif
    image, file = Image.open(io.BytesIO(avif), formats=["AVIF"]).convert("RGB"), io.BytesIO()
    if to == "PNG":
        return write_png(np.asarray(image), DESCRIPTION)
    image.save(file, to, **({"quality": 95} if to in ("JPEG", "WEBP") else {}))
    return file.getvalue()


def dump_close_ups(db: Connection, node_id: int, folder: Path, span: Span) -> None:
    """Each as it came, and a table of them, in a folder of their own within `folder`."""
    listed = list_close_ups(db, node_id)
    done = [each for each in listed if each.box and span.since <= each.captured <= span.until]
    if not done:
        return
    (folder := folder / FOLDER).mkdir(exist_ok=True)
    with (folder / "close-ups.csv").open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["file", "captured_utc", "left", "top", "width", "height", "bytes", "cause"])
        for each in sorted(done, key=lambda each: (each.captured, each.id)):
            when = datetime.datetime.fromtimestamp(each.captured, datetime.UTC)
            name = f"{when:%Y%m%dT%H%M%SZ}-photograph-{each.id}.avif"
            (folder / name).write_bytes(file_of(db, each.id) or b"")
            rows.writerow([name, utc(each.captured), *(each.box or ()), each.bytes, each.cause])


def _listed(row: Row) -> Listed:
    wish = table.order_of(row).task
    assert isinstance(wish, CloseUp)
    progress = 1 if row["state"] == "done" else row["held"] / (row["needed"] or 1)
    return Listed(
        *(row["id"], row["state"], row["problem"], progress, row["cause"], row["asked"]),
        *(wish.box, wish.most_bytes, row["frame_id"], row["captured"], row["missed"]),
        *(row["box"] and tuple(json.loads(row["box"])), row["width"], row["height"], row["bytes"]),
    )
