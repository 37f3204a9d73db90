"""The spool's database: its format, its notes and counters, and its repair when it is damaged."""

import contextlib
import dataclasses
import functools
import json
import logging
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from node.errors import SparsefieldError
from node.support.salvage import is_damage, is_sound, salvage
from node.support.sqlite import used_bytes
from node.support.sqlite_pages import read_journal
from node.transport.spool_repair import EPOCH_NOTE, mend_counters

log = logging.getLogger(__name__)

DAMAGE_NOTE = "damage"
_MIGRATIONS = (
    """
CREATE TABLE frames (
    sequence INTEGER PRIMARY KEY, rank INTEGER NOT NULL, kind INTEGER NOT NULL,
    clock REAL NOT NULL, synced INTEGER NOT NULL, boot TEXT NOT NULL, uptime REAL NOT NULL,
    packets BLOB NOT NULL);
CREATE INDEX frames_by_rank ON frames (rank);
CREATE TABLE counters (epoch INTEGER, sequence INTEGER, thinned INTEGER, failures INTEGER);
INSERT INTO counters VALUES ({epoch}, 0, 0, 0);
CREATE TABLE notes (key BLOB PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;
""",
    """
ALTER TABLE frames ADD fingerprint BLOB;
CREATE TABLE pictures (
    sequence INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    rank INTEGER NOT NULL, picture BLOB NOT NULL);
CREATE INDEX pictures_by_rank ON pictures (rank);
""",
)
FORMAT = len(_MIGRATIONS)


@dataclasses.dataclass(frozen=True)
class Counters:
    epoch: int
    sequence: int
    """The next frame's."""
    thinned: int
    failures: int


class SpoolError(SparsefieldError):
    """The disk is full or failing."""


class RepairedError(SpoolError):
    """Damage has been found and set aside. What was being done can be tried again."""


class SpoolFile:
    """Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "spool.db"
        self._lock = threading.RLock()
        self.loss: str | None = None
        """If damage has cost frames since it was opened, or may have."""
        self._known: Counters | None = None
        self._depth = 0
        self._beyond_repair: str | None = None
        try:
            if read_journal(self.path).is_broken or not self._open():
                self._repair()
        except sqlite3.Error as error:
            if not is_damage(error):
                raise SpoolError(f"{self.path}: {error}") from None
            self._repair()

    def _open(self) -> bool:
        """False if it is damaged."""
        self._db = sqlite3.connect(self.path, check_same_thread=False)
        # An exclusive lock needs no shared-memory file, so a full disk can still be read.
        for pragma in ("locking_mode=EXCLUSIVE", "journal_mode=WAL", "synchronous=FULL"):
            self._db.execute(f"PRAGMA {pragma}")
        self._db.execute("PRAGMA foreign_keys=ON")
        self._db.execute("PRAGMA wal_autocheckpoint=64")
        self._db.execute("PRAGMA journal_size_limit=300000")
        (found,) = self._db.execute("PRAGMA user_version").fetchone()
        if not 0 <= found <= FORMAT:
            raise SparsefieldError(f"{self.path} is of format {found}; this is format {FORMAT}")
        if not is_sound(self._db):
            return False
        _migrate(self._db, found)
        self.epoch = self.counters().epoch
        if self.recall(EPOCH_NOTE) != (note := b"%d" % self.epoch):
            with contextlib.suppress(SpoolError):
                self.remember(EPOCH_NOTE, note)
        return True

    def _repair(self) -> None:
        if db := getattr(self, "_db", None):
            db.close()
        known = dataclasses.astuple(self._known) if self._known else None
        try:
            found = salvage(self.path, _migrate, functools.partial(mend_counters, known=known))
            self._open()
        except (OSError, sqlite3.Error) as error:
            self._beyond_repair = f"{self.path} is damaged, and cannot be replaced: {error}"
            raise SparsefieldError(self._beyond_repair) from None
        log.error("the damaged spool is set aside as %s", found.aside)
        # With part of the journal gone, the index is no witness to what there was.
        lost = None if found.went_back else found.lost["frames"]
        cost = "maybe some" if lost is None else lost
        self.report_damage(f"{len(self)} frames saved, {cost} lost: spool.db was damaged", lost)

    def report_damage(self, what: str, lost: int | None = 0) -> None:
        """Of any file in the state folder. The note outlasts a restart, to be told later."""
        log.error("%s", what)
        if lost != 0:
            self.loss = what
        with contextlib.suppress(SpoolError):
            self.remember(DAMAGE_NOTE, json.dumps([time.time(), what]).encode())
            self.count_failures(lost or 1)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def recall(self, key: str) -> bytes | None:
        with self._guard():
            row = self._db.execute("SELECT value FROM notes WHERE key = ?", (_key(key),)).fetchone()
        return row[0] if row else None

    def remember(self, key: str, value: bytes) -> None:
        with self._guard(), self._db:
            self._write_note(key, value)

    def count_failures(self, count: int) -> None:
        with self._guard(), self._db:
            self._db.execute("UPDATE counters SET failures = failures + ?", (count,))

    def counters(self) -> Counters:
        with self._guard():
            self._known = Counters(*self._db.execute("SELECT * FROM counters").fetchone())
            return self._known

    def used_bytes(self) -> int:
        with self._guard():
            return used_bytes(self._db)

    def __len__(self) -> int:
        return self._number("SELECT count(*) FROM frames")

    def _write_note(self, key: str, value: bytes) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", (_key(key), value))

    def _number(self, query: str, *values: int) -> int:
        with self._guard():
            return self._db.execute(query, values).fetchone()[0]

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        with self._lock:
            if self._beyond_repair:
                raise SparsefieldError(self._beyond_repair)
            self._depth += 1
            try:
                yield
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise SpoolError(f"{self.path}: {error}") from None
                if self._depth > 1:  # The transaction around this one has to end first.
                    raise
                self._repair()
                raise RepairedError(f"{self.path} was damaged, and has been replaced") from None
            finally:
                self._depth -= 1


def _migrate(db: sqlite3.Connection, found: int = 0) -> None:
    for version, script in enumerate(_MIGRATIONS[found:], found + 1):
        steps = script.format(epoch=secrets.randbits(63))
        with db:
            db.executescript(f"BEGIN; {steps} PRAGMA user_version = {version};")


def _key(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
