"""Results as they were before a rebuild, kept as ordinary files until the user drops them."""

import contextlib
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from basestation.admin.dump import dump_store
from basestation.store.room import lacks_room
from node.errors import SparsefieldError
from node.support.service import FolderInUseError, hold_folder

_STEPS_BETWEEN_CHECKS = 500  # of SQLite's machine: some tens of rows


def earlier_folder(data: Path) -> Path:
    return data / "earlier"


def list_earlier(data: Path) -> list[Path]:
    """Oldest first."""
    return sorted(earlier_folder(data).glob("[0-9]*/"))


def keep_results(db: sqlite3.Connection, data: Path, nodes: Sequence[str] | None) -> Path | None:
    """Whole or not at all. None if these nodes have no results yet."""
    with _draft(data) as draft:
        # Every kind's dump reads as it writes, so this stops any of them in time.
        db.set_progress_handler(lambda: _is_nearly_full(draft), _STEPS_BETWEEN_CHECKS)
        try:
            counts = dump_store(db, draft, nodes)
        except (OSError, sqlite3.OperationalError) as error:
            cause = "the disk is too full" if _is_nearly_full(draft) else error
            raise SparsefieldError(
                f"nothing was rebuilt, as the present results cannot be kept in {draft.parent}:"
                f" {cause}. Make room (see `sparsefield earlier`), or give --no-keep"
            ) from None
        finally:
            db.set_progress_handler(None, 0)
        if not any(counts.values()):
            return None
        while (kept := draft.with_name(time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()))).exists():
            time.sleep(0.2)
        return _finish(draft, kept)


def copy_earlier(data: Path, out: Path) -> None:
    """Those that the data folder `out` lacks."""
    for kept in list_earlier(data):
        if not (target := earlier_folder(out) / kept.name).exists():
            with _draft(out) as draft:
                shutil.copytree(kept, draft)
                _finish(draft, target)


def drop_earlier(data: Path, names: Sequence[str]) -> list[Path]:
    """The name "all" stands for every one."""
    present = {kept.name: kept for kept in list_earlier(data)}
    if unknown := set(names) - {"all", *present}:
        raise SparsefieldError(f"{earlier_folder(data)} holds no {', '.join(sorted(unknown))}")
    dropped = [kept for name, kept in present.items() if name in names or "all" in names]
    for kept in dropped:
        with _draft(data) as draft:  # So that a half-deleted one is never listed.
            kept.replace(draft)
    return dropped


@contextlib.contextmanager
def _draft(data: Path) -> Iterator[Path]:
    draft = earlier_folder(data) / ".partial"
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(hold_folder(draft.parent, "rebuild or backup"))
        except FolderInUseError as error:  # To a caller, that one means a running station.
            raise SparsefieldError(str(error)) from None
        shutil.rmtree(draft, ignore_errors=True)  # A killed run leaves one.
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _finish(draft: Path, name: Path) -> Path:
    os.sync()
    draft.rename(name)
    os.sync()
    return name


def _is_nearly_full(draft: Path) -> bool:
    """Twice what a station needs to go on confirming frames is left."""
    return lacks_room(draft.parent, reserves=2)
