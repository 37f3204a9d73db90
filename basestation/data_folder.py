"""A station's data folder."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from basestation.kinds import KINDS
from basestation.store import schema
from basestation.store.database import connect, migrate
from node.errors import SparsefieldError


def store_path(data: Path) -> Path:
    return data / "station.db"


@contextlib.contextmanager
def open_store(data: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    """The store at the present schema. Safe while the station runs."""
    path = store_path(data)
    if not create and not path.is_file():
        raise SparsefieldError(f"{data} is not a station's data folder: it has no {path.name}")
    components = {"core": schema.MIGRATIONS} | {k.name: k.migrations for k in KINDS.values()}
    try:
        with contextlib.closing(connect(path)) as db:
            try:
                migrate(db, components)
            except SparsefieldError as error:
                raise SparsefieldError(f"{path}: {error}") from None
            yield db
    except sqlite3.DatabaseError as error:
        raise SparsefieldError(f"{path}: {error}") from None
