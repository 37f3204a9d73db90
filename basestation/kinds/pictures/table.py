"""The stored pictures."""

import csv
import datetime
from collections.abc import Iterable
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from basestation.kinds.pictures.settings import PictureSettings
from node.sources.base import PICTURE

MIGRATIONS = (
    """
    CREATE TABLE pictures (
        frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
        method TEXT NOT NULL,
        model TEXT NOT NULL,
        arrived REAL NOT NULL,    -- the share of the frame's packets that it was made from
        preview INTEGER NOT NULL, -- decoded alone, ahead of a backlog
        png BLOB NOT NULL);
    """,
)

_COLUMNS = ("sequence", "timing", "bytes", "arrived", "method", "model", "preview")

# CROSS JOIN keeps this order, so that the indexes give capture order with no sort.
_IN_CAPTURE_ORDER = f"""
    SELECT s.number, f.captured, {", ".join(_COLUMNS)}, png
    FROM streams s CROSS JOIN frames f ON f.stream_id = s.id
    CROSS JOIN pictures ON frame_id = f.id
    WHERE s.node_id = ? AND kind = {PICTURE}
    ORDER BY s.number {{0}}, sequence {{0}}"""


class Picture(NamedTuple):
    frame_id: int
    method: str
    model: str
    arrived: float
    preview: bool
    png: bytes


def save_pictures(db: Connection, pictures: Iterable[Picture]) -> None:
    db.executemany("REPLACE INTO pictures VALUES (?, ?, ?, ?, ?, ?)", pictures)


def latest_png(db: Connection, node_id: int) -> bytes | None:
    row = db.execute(_IN_CAPTURE_ORDER.format("DESC") + " LIMIT 1", (node_id,)).fetchone()
    return row["png"] if row else None


def dump(db: Connection, node_id: int, folder: Path, settings: PictureSettings) -> int:
    """A frame keeps its name from one dump to the next, and names sort in capture order."""
    count = 0
    with (folder / "pictures.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["file", "captured_utc", *_COLUMNS])
        for row in db.execute(_IN_CAPTURE_ORDER.format("ASC"), (node_id,)):
            when = datetime.datetime.fromtimestamp(row["captured"], datetime.UTC)
            name = f"{row['number']:04d}-{row['sequence']:010d}-{when:%Y%m%dT%H%M%SZ}.png"
            (folder / name).write_bytes(row["png"])
            captured = when.isoformat(timespec="milliseconds")
            table.writerow([name, captured, *(row[column] for column in _COLUMNS)])
            count += 1
    return count
