"""Copying a data folder as it stands at one moment."""

import contextlib
from pathlib import Path
from sqlite3 import Connection

from basestation.admin.kept_results import copy_earlier
from basestation.data_folder import open_store
from basestation.store.comparing import frames_only_in
from basestation.store.database import connect, copy_store, store_path
from basestation.store.frames import frame_count
from basestation.store.nodes import station_id
from node.errors import SparsefieldError
from node.support.files import replacing
from node.support.service import hold_folder


def back_up(data: Path, out: Path) -> int:
    """Returns the number of frames. An earlier backup stays until the new one is on disk."""
    if out.resolve() == data.resolve():
        raise SparsefieldError(f"--out {out} is the data folder itself")
    target = store_path(out)
    with open_store(data, to_read=True) as db, hold_folder(out, "station or backup"):
        if target.exists():
            _check_replaceable(db, out)
        try:
            with replacing(target, 0o640) as draft:
                copy_store(db, draft)
                with contextlib.closing(connect(draft)) as copy:
                    frames = frame_count(copy)
        except db.OperationalError as error:
            raise SparsefieldError(f"cannot write {target}: {error}") from None
        copy_earlier(data, out)
    return frames


def _check_replaceable(db: Connection, out: Path) -> None:
    """Guards against --data and --out given the wrong way round, and against a restored store."""
    with open_store(out) as other:
        if station_id(other) != station_id(db):
            raise SparsefieldError(
                f"{out} holds another station's store, which a backup would destroy"
            )
        if lost := frames_only_in(other, db):
            raise SparsefieldError(
                f"{out} holds a later state of this store, with {lost} frames that this one lacks,"
                " which a backup would destroy. After a restore, back up to a new folder"
            )
