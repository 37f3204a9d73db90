"""The stored pictures."""

import csv
import datetime
import io
import json
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection, Row
from typing import NamedTuple

import numpy as np
from PIL import Image

from basestation.kinds.pictures.crop import schema
from node.protocol.envelope import PICTURE

MIGRATIONS = (
    """
    CREATE TABLE pictures (
        frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
        method TEXT NOT NULL,
        model TEXT NOT NULL,
        error REAL NOT NULL,        -- expected: root mean square, in grey levels
        arrived REAL NOT NULL,      -- the share of the frame's packets that it was made from
        preview INTEGER NOT NULL,   -- decoded alone, ahead of a backlog
        all_shown INTEGER NOT NULL, -- it shows all that its node measured
        detail REAL NOT NULL,       -- as in crop.views
        png BLOB NOT NULL);
    """
    + schema.TABLES,
)

COLUMNS = ("sequence", "timing", "bytes", "arrived", "error", "method", "model", "preview")

# CROSS JOIN keeps this order, so that the indexes give capture order with no sort.
_IN_CAPTURE_ORDER = f"""
    SELECT f.id, s.number, f.captured, {", ".join(COLUMNS)}
    FROM streams s CROSS JOIN frames f ON f.stream_id = s.id
    CROSS JOIN pictures ON frame_id = f.id
    WHERE s.node_id = ? AND kind = {PICTURE}
    ORDER BY s.number {{0}}, sequence {{0}}"""


class Picture(NamedTuple):
    frame_id: int
    method: str
    model: str
    error: float
    arrived: float
    preview: bool
    all_shown: bool
    detail: float
    png: bytes


def from_png(png: bytes) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(png)))


def save_picture(db: Connection, picture: Picture) -> None:
    db.execute("REPLACE INTO pictures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", picture)


def png_of(db: Connection, node_id: int, frame_id: int) -> bytes | None:
    query = "SELECT png FROM pictures JOIN frames ON id = frame_id WHERE id = ? AND node_id = ?"
    row = db.execute(query, (frame_id, node_id)).fetchone()
    return row["png"] if row else None


def in_capture_order(db: Connection, node_id: int) -> list[Row]:
    """Each picture's frame `id`, stream `number`, `captured` and `COLUMNS`."""
    return db.execute(_IN_CAPTURE_ORDER.format("ASC"), (node_id,)).fetchall()


def latest(db: Connection, node_id: int) -> Row | None:
    return db.execute(_IN_CAPTURE_ORDER.format("DESC") + " LIMIT 1", (node_id,)).fetchone()


def latest_png(db: Connection, node_id: int) -> bytes | None:
    return png_of(db, node_id, row["id"]) if (row := latest(db, node_id)) else None


def models_of(db: Connection, frame_ids: list[int]) -> list[str]:
    query = "SELECT DISTINCT model FROM json_each(?) CROSS JOIN pictures ON frame_id = value"
    return [model for (model,) in db.execute(query, (json.dumps(frame_ids),))]


def made_by(db: Connection, node_id: int) -> tuple[str, str] | None:
    """The method and the model of the node's latest picture."""
    row = db.execute(
        "SELECT method, model FROM frames CROSS JOIN pictures ON frame_id = id"
        " WHERE node_id = ? ORDER BY captured DESC",
        (node_id,),
    ).fetchone()
    return (row["method"], row["model"]) if row else None


def newest_pictures(db: Connection) -> dict[int, float]:
    """For each camera, the capture time of the last that was ever solved in its turn."""
    rows = db.execute(
        """SELECT node_id, ifnull((
            SELECT captured FROM frames f CROSS JOIN pictures ON frame_id = id
            WHERE f.node_id = m.node_id AND NOT preview ORDER BY captured DESC), 0)
        FROM memories m WHERE kind = ?""",
        (PICTURE,),
    )
    return dict(rows)


def files(db: Connection, node_id: int) -> Iterator[tuple[str, bytes]]:
    """Each picture, and then their table. Names sort in capture order."""
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["file", "captured_utc", *COLUMNS])
    for row in in_capture_order(db, node_id):
        when = datetime.datetime.fromtimestamp(row["captured"], datetime.UTC)
        name = f"{row['number']:04d}-{row['sequence']:010d}-{when:%Y%m%dT%H%M%SZ}.png"
        captured = when.isoformat(timespec="milliseconds")
        if png := png_of(db, node_id, row["id"]):
            table.writerow([name, captured, *(row[column] for column in COLUMNS)])
            yield name, png
    yield "pictures.csv", text.getvalue().encode()


def dump(db: Connection, node_id: int, folder: Path) -> int:
    count = 0
    for name, content in files(db, node_id):
        (folder / name).write_bytes(content)
        count += name.endswith(".png")
    return count
