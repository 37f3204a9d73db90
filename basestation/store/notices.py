"""Word of alerts that has yet to reach its destinations."""

from collections.abc import Iterable
from sqlite3 import Connection

_MOST_WAITING = 10_000


def add(db: Connection, destinations: Iterable[str], text: str) -> None:
    db.executemany("INSERT INTO notices VALUES (NULL, ?, ?)", [(key, text) for key in destinations])
    db.execute("DELETE FROM notices WHERE id <= last_insert_rowid() - ?", (_MOST_WAITING,))


def waiting_for(db: Connection, destination: str) -> list[tuple[int, str]]:
    """The id and text of each, oldest first."""
    query = "SELECT id, alert FROM notices WHERE destination = ? ORDER BY id"
    return db.execute(query, (destination,)).fetchall()


def remove(db: Connection, notice_id: int) -> None:
    db.execute("DELETE FROM notices WHERE id = ?", (notice_id,))
