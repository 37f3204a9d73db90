"""A station's data folder."""

import contextlib
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from basestation.kinds import KINDS
from basestation.kinds.pictures import originals as originals
from basestation.store import schema
from basestation.store.database import connect, migrate, store_path
from node.errors import SparsefieldError


@contextlib.contextmanager
def open_store(data: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    """The store at the present schema. Safe while the station runs."""
    path = store_path(data)
    if not create and not path.is_file():
        raise SparsefieldError(f"{data} is not a station's data folder: it has no {path.name}")
    components: dict[str, Sequence[str]] = {
        "core": schema.MIGRATIONS,
        "originals": originals.MIGRATIONS,
    }
    components |= {kind.name: kind.migrations for kind in KINDS.values()}
    try:
        with contextlib.closing(connect(path)) as db:
            try:
                migrate(db, components)
            except SparsefieldError as error:
                raise SparsefieldError(f"{path}: {error}") from None
            yield db
    except sqlite3.DatabaseError as error:
        raise SparsefieldError(f"{path}: {error}") from None
