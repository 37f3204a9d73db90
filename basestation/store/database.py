"""Connections, transactions and migrations."""

import contextlib
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from node.errors import SparsefieldError

JOURNAL_BYTES = 4_000_000


def connect(path: Path, durable: bool = True, alone: bool = False) -> sqlite3.Connection:
    """With `durable`, a commit returns once it is on disk. Derived results can do without.

    `alone` keeps all others out. It needs no file to share with them, so it opens on a full disk.
    """
    db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
    db.row_factory = sqlite3.Row
    try:
        db.execute(f"PRAGMA locking_mode = {'EXCLUSIVE' if alone else 'NORMAL'}")
        db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("PRAGMA fullfsync = ON")  # on macOS, fsync alone stops at the drive's cache
        db.execute("PRAGMA wal_autocheckpoint = 0")
        db.execute(f"PRAGMA journal_size_limit = {JOURNAL_BYTES}")
    except sqlite3.Error:
        db.close()  # Or it would keep its lock.
        raise
    return db


@contextlib.contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    _checkpoint_if_due(db)
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextlib.contextmanager
def savepoint(db: sqlite3.Connection) -> Iterator[None]:
    """Within a transaction: an exception undoes only what was written within this."""
    db.execute("SAVEPOINT part")
    try:
        yield
    except Exception:
        if db.in_transaction:  # A fault of the disk may have undone it all.
            db.execute("ROLLBACK TO part")
        raise
    finally:
        if db.in_transaction:
            db.execute("RELEASE part")


@contextlib.contextmanager
def snapshot(db: sqlite3.Connection) -> Iterator[None]:
    """Reads within it see the store at one moment, and hold up no writer."""
    db.execute("BEGIN")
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
            try:
                with db:
                    db.executescript(f"BEGIN IMMEDIATE; {record}; {scripts[version - 1]}")
            except sqlite3.IntegrityError:
                # Another process may have got there first.
                query = "SELECT 1 FROM migrations WHERE component = ? AND version = ?"
                if not db.execute(query, (component, version)).fetchone():
                    raise


def copy_store(db: sqlite3.Connection, target: Path) -> None:
    """As it stands at one moment. `target` is an empty file."""
    db.execute("VACUUM INTO ?", (str(target.resolve()),))


def find_damage(db: sqlite3.Connection) -> str | None:
    (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    return None if verdict == "ok" else verdict


def _checkpoint_if_due(db: sqlite3.Connection) -> None:
    """Fold the journal into the store while holding the write lock.

    SQLite's own checkpoints do not hold it, and before version 3.51.3 one that races another
    connection's commit can lose pages (the "WAL-reset bug").
    """
    file = db.execute("PRAGMA database_list").fetchone()[2]
    journal = Path(f"{file}-wal")
    if journal.exists() and journal.stat().st_size > JOURNAL_BYTES:
        db.execute("BEGIN IMMEDIATE")
        with db, contextlib.closing(connect(Path(file))) as other:
            other.execute("PRAGMA wal_checkpoint(PASSIVE)")


def store_path(data: Path) -> Path:
    return data / "station.db"
