"""Connections, transactions and migrations."""

import contextlib
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from node.errors import SparsefieldError


def connect(path: Path, durable: bool = True) -> sqlite3.Connection:
    """With `durable`, a commit returns once it is on disk. Derived results can do without."""
    db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
    db.row_factory = sqlite3.Row
    db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
    db.execute("PRAGMA foreign_keys = ON")
    db.execute("PRAGMA journal_size_limit = 8000000")
    return db


@contextlib.contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def migrate(db: sqlite3.Connection, components: Mapping[str, Sequence[str]]) -> None:
    """Run each component's scripts that have not been run, each whole or not at all."""
    db.execute("PRAGMA journal_mode = WAL")
    db.execute(
        "CREATE TABLE IF NOT EXISTS migrations"
        " (component TEXT, version INTEGER, PRIMARY KEY (component, version))"
    )
    versions = dict(db.execute("SELECT component, max(version) FROM migrations GROUP BY 1"))
    for component, version in versions.items():
        if version > len(components.get(component, ())):
            raise SparsefieldError(
                f"its {component} tables are at version {version}, from a newer sparsefield"
            )
    for component, scripts in components.items():
        for version in range(versions.get(component, 0) + 1, len(scripts) + 1):
            record = f"INSERT INTO migrations VALUES ('{component}', {version})"
            with db:
                db.executescript(f"BEGIN IMMEDIATE; {record}; {scripts[version - 1]}")


def used_bytes(db: sqlite3.Connection) -> int:
    return db.execute(
        "SELECT (page_count - freelist_count) * page_size"
        " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    ).fetchone()[0]
