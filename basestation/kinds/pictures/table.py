"""The stored pictures."""

import csv
import datetime
import io
import json
import math
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection, Row
from typing import NamedTuple

from basestation.kinds.pictures.changes import table as changes
from basestation.kinds.pictures.crop import schema
from basestation.kinds.pictures.crop.shapes import Shape
from basestation.store.frames import IN_CAPTURE_ORDER, horizon
from basestation.support.picture_files import as_png, size_of
from basestation.support.times import ALWAYS, Span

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
    """
    -- The frame that it was decoded from, if that is a repeat.
    ALTER TABLE pictures ADD sending INTEGER;
    REPLACE INTO pictures SELECT repeats, method, model, error, arrived, preview, all_shown, detail,
        png, id FROM frames CROSS JOIN pictures ON frame_id = id WHERE repeats NOT NULL ORDER BY id;
    REPLACE INTO readings SELECT region_id, r.captured, repeats, cover, gcc, brightness, flags
        FROM frames CROSS JOIN readings r ON frame_id = id WHERE repeats NOT NULL ORDER BY id;
    INSERT OR IGNORE INTO originals SELECT repeats, name, png
        FROM frames CROSS JOIN originals ON frame_id = id WHERE repeats NOT NULL;
    DELETE FROM pictures WHERE frame_id IN (SELECT id FROM frames WHERE repeats NOT NULL);
    DELETE FROM readings WHERE frame_id IN (SELECT id FROM frames WHERE repeats NOT NULL);
    DELETE FROM originals WHERE frame_id IN (SELECT id FROM frames WHERE repeats NOT NULL);
    """,
    """
    ALTER TABLE pictures RENAME COLUMN png TO file;  -- a change frame's may be an AVIF
    -- The shape of the picture that a region was drawn on, as in `crop.shapes`.
    ALTER TABLE regions ADD aspect REAL;
    ALTER TABLE regions ADD all_shown INTEGER;
    -- Only a folder's default, 64x64 with its sides cut off, changes shape by itself.
    UPDATE regions SET aspect = 1, all_shown = 0 WHERE box NOT NULL AND (
        SELECT NOT p.all_shown AND substr(file, 17, 8) = x'0000004000000040'
        FROM frames f CROSS JOIN pictures p ON frame_id = f.id
        WHERE f.node_id = regions.node_id ORDER BY captured DESC);
    """
    + changes.MIGRATION,
    schema.STALE_COLOUR,
    schema.HISTORY,
)

COLUMNS = ("sequence", "timing", "bytes", "arrived", "error", "method", "model", "preview")

# CROSS JOIN keeps this order, so that only frames of one moment are left to sort.
_IN_CAPTURE_ORDER = f"""
    SELECT f.id, s.number, f.captured, sequence, timing, arrived, error, method, model, preview,
        ifnull((SELECT bytes FROM frames WHERE id = sending), bytes) AS bytes
    FROM frames f CROSS JOIN pictures ON frame_id = f.id CROSS JOIN streams s ON s.id = stream_id
    WHERE f.node_id = ? AND captured <= ? ORDER BY {IN_CAPTURE_ORDER}"""


class Picture(NamedTuple):
    frame_id: int
    method: str
    model: str
    error: float
    arrived: float
    preview: bool
    all_shown: bool
    detail: float
    file: bytes
    sending: int | None = None
    """The frame that it was decoded from, which may be a repeat of `frame_id`."""


def save_picture(db: Connection, picture: Picture) -> None:
    db.execute("REPLACE INTO pictures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", picture)


def is_superseded(db: Connection, picture: Picture) -> bool:
    """Whether a later sending of it is stored."""
    query = "SELECT 1 FROM pictures WHERE frame_id = ? AND sending > ?"
    return bool(db.execute(query, (picture.frame_id, picture.sending)).fetchone())


def forget(db: Connection, frame_id: int) -> None:
    db.execute("DELETE FROM pictures WHERE frame_id = ?", (frame_id,))
    db.execute("DELETE FROM readings WHERE frame_id = ?", (frame_id,))


def file_of(db: Connection, node_id: int, frame_id: int) -> bytes | None:
    query = "SELECT file FROM pictures JOIN frames ON id = frame_id WHERE id = ? AND node_id = ?"
    row = db.execute(query, (frame_id, node_id)).fetchone()
    return row and row["file"]


def png_of(db: Connection, node_id: int, frame_id: int) -> bytes | None:
    return as_png(file) if (file := file_of(db, node_id, frame_id)) else None


def latest_shape(db: Connection, node_id: int) -> Shape | None:
    if (newest := latest(db, node_id)) is None:
        return None
    query = "SELECT file, all_shown FROM pictures WHERE frame_id = ?"
    row = db.execute(query, (newest["id"],)).fetchone()
    return Shape.of(size_of(row["file"]), row["all_shown"])


def in_capture_order(db: Connection, node_id: int) -> list[Row]:
    """Each picture's frame `id`, stream `number`, `captured` and `COLUMNS`."""
    return db.execute(_IN_CAPTURE_ORDER.format("ASC"), (node_id, math.inf)).fetchall()


def latest(db: Connection, node_id: int) -> Row | None:
    query = _IN_CAPTURE_ORDER.format("DESC") + " LIMIT 1"
    return db.execute(query, (node_id, horizon(db, node_id))).fetchone()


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


def files(db: Connection, node_id: int, span: Span = ALWAYS) -> Iterator[tuple[str, bytes]]:
    """Each picture, and then their table. Names sort in capture order."""
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["file", "captured_utc", *COLUMNS])
    part, last = 0, (0, 0)
    for row in in_capture_order(db, node_id):
        # A part is a stretch of one stream whose numbers rise.
        if row["number"] != last[0] or row["sequence"] < last[1]:
            part = max(part + 1, row["number"])
        last = row["number"], row["sequence"]
        if not span.since <= row["captured"] <= span.until:
            continue
        when = datetime.datetime.fromtimestamp(row["captured"], datetime.UTC)
        name = f"{part:04d}-{row['sequence']:010d}-{when:%Y%m%dT%H%M%SZ}.png"
        captured = when.isoformat(timespec="milliseconds")
        if png := png_of(db, node_id, row["id"]):
            table.writerow([name, captured, *(row[column] for column in COLUMNS)])
            yield name, png
    yield "pictures.csv", text.getvalue().encode()


def dump(db: Connection, node_id: int, folder: Path, span: Span = ALWAYS) -> int:
    count = 0
    for name, content in files(db, node_id, span):
        (folder / name).write_bytes(content)
        count += name.endswith(".png")
    return count
