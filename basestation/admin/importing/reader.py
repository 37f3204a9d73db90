"""Reading a card. Nothing is written to it."""

import contextlib
import dataclasses
import logging
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from node.errors import SparsefieldError
from node.protocol.card import FOLDER, INDEX, Setup, has_tables, picture_path, salvage_index
from node.protocol.envelope import split_packets
from node.support.clock import Moment
from node.support.salvage import is_damage, is_sound
from node.support.sqlite_pages import journal_of, read_journal

log = logging.getLogger(__name__)

_COPY_TRIES = 20


@dataclasses.dataclass(frozen=True, slots=True)
class CardFrame:
    id: int
    setup: Setup
    epoch: int
    sequence: int
    moment: Moment
    picture: Path | None
    crc: int | None


class Card:
    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self.folder, self._db = folder, db
        self.frames = self._read() if has_tables(db) else []
        """In capture order."""

    def packets(self, frame: CardFrame) -> list[bytes]:
        query = "SELECT CAST(packets AS BLOB) FROM frames WHERE id = ?"
        return split_packets(self._db.execute(query, (frame.id,)).fetchone()[0])

    def _read(self) -> list[CardFrame]:
        rows = self._db.execute("SELECT id, setup FROM setups")
        setups = {id_: Setup.from_json(text) for id_, text in rows}
        rows = self._db.execute(
            "SELECT id, setup_id, epoch, sequence, clock, synced, boot, uptime, name, crc"
            " FROM frames LEFT JOIN pictures ON frame_id = id ORDER BY id"
        )
        return [
            CardFrame(id_, setups[setup], epoch, sequence, Moment(*moment), path, crc)
            for id_, setup, epoch, sequence, *moment, name, crc in rows
            for path in [picture_path(self.folder, name) if name else None]
        ]


@contextlib.contextmanager
def open_card(path: Path) -> Iterator[Card]:
    """`path` is an originals folder, or the state folder that holds one."""
    folder = next((each for each in (path, path / FOLDER) if (each / INDEX).is_file()), None)
    if folder is None:
        raise SparsefieldError(f"{path} is not a node's originals folder: it has no {INDEX}")
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        try:
            _copy_index(folder, Path(scratch))
            _mend_copy(Path(scratch, INDEX), folder)
            db = stack.enter_context(contextlib.closing(sqlite3.connect(Path(scratch, INDEX))))
            card = Card(folder, db)
        except (sqlite3.Error, OSError, ValueError, KeyError, TypeError) as error:
            raise SparsefieldError(f"{folder / INDEX} cannot be read: {error}") from None
        except SparsefieldError as error:
            raise SparsefieldError(f"{folder}: {error}") from None
        if not card.frames:
            raise SparsefieldError(f"{folder} holds no frames")
        yield card


def _mend_copy(index: Path, folder: Path) -> None:
    if not read_journal(index).is_broken:
        try:
            with contextlib.closing(sqlite3.connect(index)) as db:
                if not has_tables(db) or is_sound(db):
                    return
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
    lost = salvage_index(index).lost["frames"]
    with contextlib.closing(sqlite3.connect(index)) as db:
        (saved,) = db.execute("SELECT count(*) FROM frames").fetchone()
    if not saved:
        raise ValueError("it is damaged, and no frame could be saved")
    log.warning("%s is damaged: %d frames are read, and %d are lost", folder / INDEX, saved, lost)


def _copy_index(folder: Path, scratch: Path) -> None:
    """SQLite would write to the card to open it, and a node that is running holds it locked."""

    def stamps() -> dict[Path, tuple[int, int]]:
        both = (folder / INDEX, journal_of(folder / INDEX))
        files = {path: path.stat() for path in both if path.exists()}
        return {path: (status.st_size, status.st_mtime_ns) for path, status in files.items()}

    for _ in range(_COPY_TRIES):
        for path in scratch.iterdir():
            path.unlink()
        with contextlib.suppress(FileNotFoundError):
            before = stamps()
            for path in before:
                shutil.copyfile(path, scratch / path.name)
            if stamps() == before:
                return
        time.sleep(0.05)
    raise SparsefieldError(f"{INDEX} keeps changing: stop the node that is writing it")
