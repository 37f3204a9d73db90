"""Putting a newly trained model in a folder that a station may be using, and losing none.

The folder holds the live model, `previous` the one that it replaced, and `kept/<name>` all others.
"""

import contextlib
import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

CHECKPOINTS = "checkpoints"

_CARD = "model.json"  # without which a folder is no model
_PREVIOUS = "previous"
_KEPT = "kept"


@contextlib.contextmanager
def draft_in(out: Path) -> Iterator[Path]:
    """An empty folder in which to write and score a model, before it goes live or is set aside."""
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=out) as name:
        yield Path(name)


def go_live(draft: Path, out: Path) -> None:
    """For a moment `out` has no model, and it never has a mix of two."""
    if (out / _CARD).exists():
        if (out / _PREVIOUS).exists():
            set_aside(out / _PREVIOUS, out)
            shutil.rmtree(out / _PREVIOUS)
        others = shutil.ignore_patterns(".*", CHECKPOINTS, _PREVIOUS, _KEPT)
        shutil.copytree(out, out / _PREVIOUS, ignore=others)
    (out / _CARD).unlink(missing_ok=True)
    for path in _files(draft):
        target = out / path.relative_to(draft)
        target.parent.mkdir(exist_ok=True)
        path.replace(target)


def set_aside(model: Path, out: Path) -> Path:
    """Copy a model to where no station looks. Returns that folder, which is named by its files."""
    name = hashlib.sha256(b"".join(path.read_bytes() for path in _files(model))).hexdigest()[:12]
    return shutil.copytree(model, out / _KEPT / name, dirs_exist_ok=True)


def _files(model: Path) -> list[Path]:
    """With the card last."""
    files = filter(Path.is_file, model.rglob("*"))
    return sorted(files, key=lambda path: (path.name == _CARD, path))
