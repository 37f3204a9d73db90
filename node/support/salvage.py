"""Setting a damaged SQLite file aside, and putting one in its place with all that can be read."""

import collections
import contextlib
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from node.support.files import aside_of, replacing
from node.support.sqlite_pages import Pages, Row, journal_of

_TYPES = {"INTEGER": int, "REAL": int | float, "TEXT": str, "BLOB": bytes}


class Salvaged(NamedTuple):
    aside: Path
    lost: dict[str, int]
    """For each table, the rows that its indexes show to be missing."""
    went_back: bool
    """Whether the latest commits may be missing in part."""


def is_damage(error: BaseException) -> bool:
    """As opposed to a disk that is full, busy or read-only."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_sound(db: sqlite3.Connection) -> bool:
    return db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok"


def salvage(
    path: Path,
    make_tables: Callable[[sqlite3.Connection], object],
    mend: Callable[[sqlite3.Connection, Salvaged], object] = lambda *_: None,
) -> Salvaged:
    """No connection may have `path` open. `mend` sees the new file before it takes its place."""
    with replacing(path) as draft:
        with contextlib.closing(sqlite3.connect(draft)) as db, path.open("rb") as file:
            db.execute("PRAGMA journal_mode = MEMORY")
            make_tables(db)
            pages = Pages(path, file)
            with db:
                lost = _copy_rows(pages, db)
                found = Salvaged(aside_of(path), lost, pages.journal.is_broken)
                mend(db, found)
        path.replace(found.aside)
        journal_of(found.aside).unlink(missing_ok=True)
        if journal_of(path).exists():
            journal_of(path).replace(journal_of(found.aside))
    return found


class _Table:
    def __init__(self, db: sqlite3.Connection, name: str) -> None:
        self._db, self._name = db, name
        query = 'SELECT name, upper(type), "notnull", pk FROM pragma_table_info(?)'
        columns = db.execute(query, (name,)).fetchall()
        # Only a table without rowids is also an index. It stores its key first.
        order = db.execute("SELECT cid FROM pragma_index_xinfo(?)", (name,)).fetchall()
        self._has_rowids = not order
        self._columns = [columns[place] for (place,) in order] or columns
        keys = [column for column in columns if column[3]]
        is_alias = self._has_rowids and len(keys) == 1 and keys[0][1] == "INTEGER"
        self._rowid_name = keys[0][0] if is_alias else None

    def add(self, row: Row) -> bool:
        """False if the row has not this table's shape. It may lack columns that were added."""
        if (row.rowid is not None) != self._has_rowids or len(row.values) > len(self._columns):
            return False
        given: dict[str, object] = {"rowid": row.rowid} if self._has_rowids else {}
        for place, (name, declared, needed, _) in enumerate(self._columns):
            value = row.values[place] if place < len(row.values) else None
            if value is None:
                if needed and name != self._rowid_name and place < len(row.values):
                    return False
            elif name == self._rowid_name or not isinstance(value, _TYPES.get(declared, object)):
                return False
            else:
                given[name] = value
        names, marks = '", "'.join(given), ", ".join("?" * len(given))
        query = f'INSERT OR IGNORE INTO "{self._name}" ("{names}") VALUES ({marks})'
        self._db.execute(query, list(given.values()))
        return True


def _copy_rows(pages: Pages, db: sqlite3.Connection) -> dict[str, int]:
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
    tables = {name: _Table(db, name) for (name,) in db.execute(query).fetchall()}
    for name in tables:
        db.execute(f'DELETE FROM "{name}"')
    claimed = pages.tree(1)
    listed = [row.values for page in claimed for row in pages.rows(page) if len(row.values) == 5]
    indexed: collections.Counter[str] = collections.Counter()
    for kind, _, name, root, _ in listed:
        tree = pages.tree(root or 0)
        rows = (row for page in tree for row in pages.rows(page))
        if kind == "index":
            indexed[name] = max(indexed[name], sum(1 for _ in rows))
        elif name in tables:
            for row in rows:
                tables[name].add(row)
        claimed |= tree
    # Pages that have lost their parent are known by their rows' shape. One that no page points to
    # may have been freed, so those come last.
    strays = set(range(1, pages.count + 1)) - claimed - pages.free()
    children = {child for page in strays for child in pages.children(page)}
    for page in sorted(strays, key=lambda page: page not in children):
        for row in pages.rows(page):
            any(table.add(row) for table in tables.values())
    for name, rowid, *_ in db.execute("PRAGMA foreign_key_check").fetchall():
        db.execute(f'DELETE FROM "{name}" WHERE rowid = ?', (rowid,))
    counts = {name: db.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for name in tables}
    return {name: max(0, indexed[name] - counts[name]) for name in tables}
