"""Writing originals to the card, and thinning them to stay within bounds.

A file is listed in the index before it is written, and struck from it after it is deleted. So a
power cut leaves no file that is unaccounted for, and only listed files are ever deleted.
"""

import contextlib
import dataclasses
import io
import logging
import os
import shutil
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from node.errors import SparsefieldError
from node.pictures import FORMATS
from node.protocol.card import INDEX, SCHEMA, Entry, Setup, has_tables, picture_path, salvage_index
from node.protocol.envelope import join_packets
from node.support.files import replacing
from node.support.salvage import is_damage
from node.support.sqlite import used_bytes
from node.support.sqlite_pages import read_journal

log = logging.getLogger(__name__)

_SYSTEM_SHARE, _SYSTEM_BYTES = 0.05, 1_000_000_000
_LAST_BYTES = 50_000_000
_JOURNAL = """PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA wal_autocheckpoint = 32; PRAGMA journal_size_limit = 180000;"""
_JOURNAL_BYTES = 220_000
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_ADD_FRAME = "INSERT INTO frames SELECT NULL, id, ?, ?, ?, ?, ?, ?, ?, ? FROM setups WHERE setup=?"


class Keeper:
    def __init__(self, folder: Path, setup: Setup, max_bytes: float, spool_bytes: int) -> None:
        self._folder, self.setup = folder, setup
        self._max_bytes, self._spool_bytes = max_bytes, spool_bytes
        self._db: sqlite3.Connection | None = None
        self._lock = threading.RLock()
        self._picture_bytes = 0
        self._recounted = False
        self._problem: str | None = None

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None

    @contextlib.contextmanager
    def index(self) -> Iterator[sqlite3.Connection | None]:
        """To read from another thread, briefly. None if there is no card."""
        with self._lock:
            if self._db or not (self._folder / INDEX).exists():
                yield self._db
                return
            with contextlib.closing(self):
                yield self._open()

    def keep(self, entry: Entry, picture: bytes, dark: bool) -> str | None:
        """Returns a problem when it first arises. None stops the node from sending."""
        with self._lock:
            return self._keep_or_repair(entry, picture, dark) if self._max_bytes else None

    def _keep_or_repair(self, entry: Entry, picture: bytes, dark: bool) -> str | None:
        repaired = None
        try:
            try:
                if self._db is None and read_journal(self._folder / INDEX).is_broken:
                    repaired = self._repair()
                problem = self._keep(self._db or self._open(), entry, picture, dark)
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise
                repaired = self._repair()
                problem = self._keep(self._open(), entry, picture, dark)
        except (OSError, sqlite3.Error, SparsefieldError) as error:
            self.close()
            problem = self._cause(error)
        is_new, self._problem = problem != self._problem, problem
        if problem and is_new:
            return f"originals are not kept in {self._folder}: {problem}"
        return repaired

    def _cause(self, error: Exception) -> str:
        """SQLite says only that it is "unable to open database file"."""
        nearest = self._folder if os.access(self._folder, os.F_OK) else self._folder.parent
        if os.access(nearest, os.F_OK) and not os.access(nearest, os.W_OK | os.X_OK):
            if os.statvfs(nearest).f_flag & os.ST_RDONLY:
                return "it is read-only. Under systemd, list it in ReadWritePaths="
            return "the node's user may not write there. Make that user its owner"
        return getattr(error, "strerror", None) or str(error)

    def _repair(self) -> str:
        self.close()
        found = salvage_index(self._folder / INDEX, self.setup)
        log.error("the damaged index is set aside as %s", found.aside)
        return f"{found.lost['frames']} frames lost from the card: {INDEX} was damaged"

    def _open(self) -> sqlite3.Connection:
        self._folder.mkdir(exist_ok=True)
        self._db = db = sqlite3.connect(self._folder / INDEX, 0, check_same_thread=False)
        # One node to a folder. It also needs no shared memory, which some disks do not offer.
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        if not has_tables(db):
            db.executescript(SCHEMA)
        db.executescript(_JOURNAL)
        (self._picture_bytes,) = db.execute("SELECT ifnull(sum(bytes), 0) FROM pictures").fetchone()
        return db

    def _keep(self, db: sqlite3.Connection, entry: Entry, picture: bytes, dark: bool) -> str | None:
        body, path = join_packets(entry.packets), self._folder / _name(entry, picture)
        # The lowest ranks are evenly spread however many are taken, and keep to no time of day.
        rank = entry.sequence * _GOLDEN_RATIO % 1
        with db:
            self._thin_packets(db)
            limit = self._limit(db, len(body))
            fits = used_bytes(db) + len(picture) <= limit and not os.path.lexists(path)
            self._thin_pictures(db, limit - fits * len(picture))
            if shutil.disk_usage(self._folder).free < _LAST_BYTES / 2:
                return "the disk is nearly full"
            setup = self.setup.to_json()
            db.execute("INSERT OR IGNORE INTO setups (setup) VALUES (?)", (setup,))
            values = (rank, entry.epoch, entry.sequence, *dataclasses.astuple(entry.moment), body)
            frame_id = db.execute(_ADD_FRAME, (*values, setup)).lastrowid
            if not fits:
                return "there is room for packets only"
            row = (frame_id, rank + dark, path.name, len(picture), zlib.crc32(picture))
            db.execute("INSERT INTO pictures VALUES (?, ?, ?, ?, ?)", row)
        self._picture_bytes += len(picture)
        with replacing(path, draft_name=".sparsefield-partial") as draft:
            draft.write_bytes(picture)
        return None

    def _limit(self, db: sqlite3.Connection, coming: int) -> float:
        """The cap, or less: pictures stop growing early, and give way on a disk nearly full."""
        disk, held = shutil.disk_usage(self._folder), self._picture_bytes + used_bytes(db)
        wanted_free = self._spool_bytes + min(_SYSTEM_SHARE * disk.total, _SYSTEM_BYTES)
        growth = max(disk.free - wanted_free, min(0, disk.free - _LAST_BYTES))
        return min(self._max_bytes - _JOURNAL_BYTES - coming, held + growth) - coming

    def _thin_packets(self, db: sqlite3.Connection) -> None:
        """Packets outlast pictures, but take at most half of the cap."""
        while used_bytes(db) > self._max_bytes / 2:
            row = db.execute("SELECT id FROM frames ORDER BY rank DESC LIMIT 1").fetchone()
            if row is None:
                return
            self._drop_picture(db, row[0])
            db.execute("DELETE FROM frames WHERE id = ?", row)

    def _thin_pictures(self, db: sqlite3.Connection, limit: float) -> None:
        while self._picture_bytes and self._picture_bytes + used_bytes(db) > limit:
            query = "SELECT frame_id, name FROM pictures WHERE bytes ORDER BY rank DESC LIMIT 1"
            frame_id, name = db.execute(query).fetchone()
            if self._recounted and os.path.lexists(picture_path(self._folder, name)):
                self._drop_picture(db, frame_id)
            else:
                self._recount(db)

    def _recount(self, db: sqlite3.Connection) -> None:
        """Pictures taken off the card leave room. They stay listed, to be paired if put back."""
        if not self._recounted:
            log.info("%s is at its limit, and is thinned evenly from now on", self._folder)
        self._recounted, present = True, {path.name for path in self._folder.iterdir()}
        for frame_id, name, size in db.execute(
            "SELECT frame_id, name, bytes FROM pictures"
        ).fetchall():
            if size and name not in present:
                db.execute("UPDATE pictures SET bytes = 0 WHERE frame_id = ?", (frame_id,))
                self._picture_bytes -= size

    def _drop_picture(self, db: sqlite3.Connection, frame_id: int) -> None:
        query = "DELETE FROM pictures WHERE frame_id = ? RETURNING name, bytes"
        for name, size in db.execute(query, (frame_id,)).fetchall():
            picture_path(self._folder, name).unlink(missing_ok=True)
            self._picture_bytes -= size


def _name(entry: Entry, picture: bytes) -> str:
    with Image.open(io.BytesIO(picture), formats=FORMATS) as file:
        suffix = "jpg" if file.format in ("JPEG", "MPO") else str(file.format).lower()
    when = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(entry.moment.clock))
    return f"{when}-{entry.epoch & 0xFFFFFF:06x}-{entry.sequence:06d}.{suffix}"
