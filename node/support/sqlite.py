"""What every SQLite file here needs."""

import sqlite3


def used_bytes(db: sqlite3.Connection) -> int:
    """The file's size, less the pages that are free for reuse."""
    return db.execute(
        "SELECT (page_count - freelist_count) * page_size"
        " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    ).fetchone()[0]
