"""A station's data folder."""

import contextlib
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from basestation.kinds import KINDS
from basestation.kinds.pictures import originals as originals
from basestation.kinds.pictures.crop.stale_colour import judge_stale_colour
from basestation.kinds.pictures.orders import table as orders
from basestation.store import schema
from basestation.store.database import connect, migrate, store_path
from basestation.store.room import lack_of_room
from node.errors import SparsefieldError
from node.protocol.envelope import split_packets


@contextlib.contextmanager
def open_store(
    data: Path, create: bool = False, to_read: bool = False
) -> Iterator[sqlite3.Connection]:
    """The store at the present schema. Safe while the station runs.

    With `to_read` it opens on a full disk too, though then for no other connection.
    """
    path = store_path(data)
    if not create and not path.is_file():
        raise SparsefieldError(f"{data} is not a station's data folder: it has no {path.name}")
    components: dict[str, Sequence[str]] = {
        "core": schema.MIGRATIONS,
        "originals": originals.MIGRATIONS,
        "orders": orders.MIGRATIONS,
    }
    components |= {kind.name: kind.migrations for kind in KINDS.values()}
    try:
        with contextlib.closing(_connect(path, to_read)) as db:
            db.create_function("likeness", 2, _likeness)
            try:
                migrate(db, components)
            except SparsefieldError as error:
                raise SparsefieldError(f"{path}: {error}") from None
            judge_stale_colour(db)
            yield db
    except sqlite3.DatabaseError as error:
        cause = f": {lack}. Make room on it" if (lack := lack_of_room(data)) else ""
        raise SparsefieldError(f"{path}: {error}{cause}") from None


def _connect(path: Path, to_read: bool) -> sqlite3.Connection:
    try:
        return connect(path)
    except sqlite3.OperationalError as error:
        if not (to_read and error.sqlite_errorname.startswith("SQLITE_IOERR_SHM")):
            raise
    return connect(path, alone=True)


def _likeness(kind: int, packets: bytes) -> str | None:
    """For the migration that finds repeats."""
    return KINDS[kind].likeness(split_packets(packets))
