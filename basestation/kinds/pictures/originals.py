"""The originals that have been paired with frames."""

from collections.abc import Iterator
from sqlite3 import Connection, Row

from basestation.store.frames import IN_CAPTURE_ORDER

MIGRATIONS = (
    """
    CREATE TABLE originals (
        frame_id INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
        name TEXT NOT NULL,  -- of its file on the card
        png BLOB NOT NULL);  -- cropped and resized, as the node measured it
    """,
)


def is_paired(db: Connection, frame_id: int) -> bool:
    return bool(db.execute("SELECT 1 FROM originals WHERE frame_id = ?", (frame_id,)).fetchone())


def save_original(db: Connection, frame_id: int, name: str, png: bytes) -> None:
    query = "INSERT OR IGNORE INTO originals SELECT id, ?, ? FROM frames WHERE id = ?"
    db.execute(query, (name, png, frame_id))


def pairs(db: Connection, node_id: int) -> Iterator[Row]:
    """In capture order: `captured`, `name` and `original`, and the picture's `error` and `file`."""
    return db.execute(
        "SELECT captured, o.name, p.error, o.png AS original, p.file"
        " FROM frames f"
        " CROSS JOIN originals o ON o.frame_id = f.id CROSS JOIN pictures p ON p.frame_id = f.id"
        f" WHERE node_id = ? ORDER BY {IN_CAPTURE_ORDER.format('ASC')}",
        (node_id,),
    )
