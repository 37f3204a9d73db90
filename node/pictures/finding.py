"""The pictures in a folder as people keep one, each once and in the order they were taken."""

import collections
import contextlib
import filecmp
import functools
import itertools
import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from node.errors import SparsefieldError
from node.pictures.dates import Taken, picture_time
from node.pictures.videos import how_to_extract, is_video

log = logging.getLogger(__name__)

_PICTURE = re.compile(r"[^.].*\.(jpe?g|jpe|jfif|png|webp|tiff?|bmp|gif|p[pgn]m|avif)", re.I | re.S)
_THUMBNAIL = re.compile(r"^(thumb(nail)?|tn)[-_.]|([-_.]thumb(nail)?|\.th)\.\w+$", re.IGNORECASE)
# What file managers, network drives and cameras keep beside the user's own folders.
_SYSTEM_FOLDER = re.compile(
    r"_?thumb(nail)?s?|thmbnl|@eaDir|[@#](recycle|(recently-)?snapshot)|__MACOSX|\$RECYCLE\.BIN"
    r"|System Volume Information|lost\+found",
    re.IGNORECASE,
)
_NODE_FILES = ("spool.db", "frames.db")
_COPYING_SECONDS = 60


def list_pictures(paths: Iterable[Path], cards: bool = False) -> list[Path]:
    """The pictures among `paths`, each folder giving all that it holds, in capture order.

    With `cards`, that includes the originals that nodes keep in sub-folders.
    """
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise SparsefieldError(f"{path}: no such file or folder")
        if not path.is_dir():
            found += [path] * _has_picture_name(path.name)
            continue
        times = {each: picture_time(each) for each in find_pictures(path, cards)}
        copies = set(undated_copies(times, times))
        found += [each for each in in_capture_order(times) if each not in copies]
    return found


def no_pictures(paths: Sequence[Path]) -> SparsefieldError:
    files = itertools.chain.from_iterable(_walk(p, False) if p.is_dir() else [p] for p in paths)
    video = min(filter(is_video, files), default=None)
    hint = f": {video.name} {how_to_extract(video)}" if video else ""
    return SparsefieldError(f"no pictures in {', '.join(map(str, paths))}{hint}")


def find_pictures(folder: Path, cards: bool = False) -> list[Path]:
    """In no order, and without opening any.

    A link is left out if it leads nowhere, or to another of them, as `lastsnap.jpg` does.
    """
    files: list[Path] = []
    links: list[Path] = []
    for path in _walk(folder, cards):
        if _has_picture_name(path.name) and not _THUMBNAIL.search(path.name):
            (links if path.is_symlink() else files).append(path)
    real = {os.path.realpath(parent) for parent in {path.parent for path in files}} if links else ()
    targets = {link: Path(os.path.realpath(link)) for link in links}
    return files + [
        link
        for link, target in targets.items()
        if not (str(target.parent) in real and _has_picture_name(target.name))
    ]


def in_capture_order(times: Mapping[Path, Taken]) -> list[Path]:
    """Undated files that were written in one go, as by a copy, go by name."""
    keys, before = {}, None
    start = 0.0
    for path, taken in sorted(times.items(), key=lambda each: each[1].time):
        if not (before and taken.guessed and taken.time - before.time < _COPYING_SECONDS):
            start = taken.time
        keys[path], before = (start, _by_name(path)), taken if taken.guessed else None
    return sorted(keys, key=keys.__getitem__)


def undated_copies(among: Iterable[Path], times: Mapping[Path, Taken]) -> Iterator[Path]:
    """Those of `among` that only repeat a dated picture of `times`, as `latest.jpg` does."""
    undated = [path for path in among if times[path].date is None]
    dated = collections.defaultdict(list)
    for path in reversed(list(times) if undated else ()):
        if times[path].date:
            with contextlib.suppress(OSError):
                dated[path.stat().st_size].append(path)
    for path in undated if dated else ():
        with contextlib.suppress(OSError):
            if any(filecmp.cmp(path, other, False) for other in dated[path.stat().st_size]):
                yield path


def _walk(root: Path, cards: bool) -> Iterator[Path]:
    """Its files. Each folder is read once, and links to folders last."""
    seen, waiting = set(root.resolve().parents), collections.deque([root])
    while waiting:
        folder = waiting.pop()
        if (real := Path(os.path.realpath(folder))) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if not entry.name.startswith(".")]
        except OSError as error:
            if folder == root:
                raise
            _tell_once(f"{folder} is passed over: {error.strerror}")
            continue
        if not (cards or folder == root) and any(entry.name in _NODE_FILES for entry in entries):
            continue
        for entry in entries:
            path = folder / entry.name
            if entry.is_symlink() and not _leads_somewhere(path):
                continue
            if not entry.is_dir():
                yield path
            elif not _SYSTEM_FOLDER.fullmatch(entry.name):
                (waiting.appendleft if entry.is_symlink() else waiting.append)(path)


def _leads_somewhere(link: Path) -> bool:
    with contextlib.suppress(OSError):
        return link.exists()
    return False


@functools.cache
def _tell_once(message: str) -> None:
    log.warning("%s", message)


def _has_picture_name(name: str) -> bool:
    return bool(_PICTURE.fullmatch(name))


def _by_name(path: Path) -> list[str]:
    """2.jpg comes before 10.jpg."""
    padded = [re.sub(r"\d+", lambda number: number[0].zfill(20), part) for part in path.parts]
    return [*padded, str(path)]
