"""Writing a file so that a power cut leaves the old one or the new one, whole."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(path: Path, mode: int = 0o666, draft_name: str | None = None) -> Iterator[Path]:
    """An empty draft, made with `mode`, that takes the place of `path` if the block ends well.

    A power cut may leave the draft, and the next one of that name clears it away.
    """
    draft = path.with_name(draft_name or f".partial-{path.name}")
    draft.unlink(missing_ok=True)
    try:
        draft.touch(mode, exist_ok=False)
        yield draft
        _sync(draft)
        draft.replace(path)
        _sync(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def _sync(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some network shares cannot sync a folder.
            raise
    finally:
        os.close(handle)


def aside_of(path: Path) -> Path:
    """Where a damaged file is kept. Only the latest is, so that they cannot fill the disk."""
    return path.with_name(f"{path.name}.damaged")
