"""Pictures from a file that is read at each capture, or from a folder that is watched."""

import argparse
import dataclasses
import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from node.crop import Box, check_regions
from node.errors import SparsefieldError
from node.settings import Sensing, add_sensing_options, sensing_options
from node.sources.base import PICTURE, Capture, Context, Source
from node.toml_settings import check_range

log = logging.getLogger(__name__)

DEFAULT_EVERY = 600.0
_SETTLE_SECONDS = 1.0


@dataclasses.dataclass(frozen=True)
class CameraSettings:
    path: Path
    every: float | None = None
    sensing: Sensing = dataclasses.field(default_factory=Sensing)
    regions: dict[str, Box] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        check_range("every", self.every, 0, 10_000_000)
        check_regions(self.regions)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--camera", type=Path, metavar="PATH", help="a picture, or a folder of them"
    )
    add_sensing_options(parser)


def options(args: argparse.Namespace) -> dict[str, Any]:
    return {"path": args.camera, "every": args.every, "sensing": sensing_options(args)}


def capture(settings: CameraSettings, context: Context) -> Iterator[Capture]:
    from node.encoder import Encoder
    from node.packets.trailer import CropReport
    from node.picture_time import picture_moment
    from node.pictures import fit_picture, open_picture

    if not settings.path.exists():
        raise SparsefieldError(f"{settings.path}: no such file or folder")
    every = settings.every
    if every is None:
        every = 0 if context.once else DEFAULT_EVERY
    state = context.recall("encoder") or b""
    due = time.monotonic()
    failures = 0
    for path in _pictures(settings.path, context):
        if context.stop.wait(due - time.monotonic()):
            return
        due = max(due + every, time.monotonic() + every / 2)
        # Noted with the frame, so that a folder's picture is not sent again after a restart.
        notes = {str(path): _stamp(path)}
        try:
            image = open_picture(path)
            moment = None if path == settings.path else picture_moment(path)
        except (OSError, SparsefieldError) as error:
            context.failed(str(error))
            failures += 1
            continue
        sensing = context.fit(settings.sensing)
        encoder = Encoder(sensing, state)
        crop = CropReport.of(image, settings.regions, sensing.size)
        packets = encoder.encode(fit_picture(image, sensing.size), context.sequence(), crop)
        state = encoder.state()
        yield Capture(packets, notes | {"encoder": state}, moment=moment)
    if failures and context.once:
        raise SparsefieldError(f"{failures} of the pictures in {settings.path} could not be read")


def _pictures(path: Path, context: Context) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        while not context.once:
            yield path
    elif context.once:
        yield from _go_through(path.resolve(), context)
    else:
        yield from _watch(path.resolve(), context)


def _go_through(folder: Path, context: Context) -> Iterator[Path]:
    pictures = _stamps(folder)
    if not pictures:
        raise SparsefieldError(f"no pictures in {folder}")
    new = [path for path in pictures if context.recall(str(path)) != pictures[path]]
    if len(new) < len(pictures):
        log.info("%d pictures in %s were taken on an earlier run", len(pictures) - len(new), folder)
    return iter(new)


def _watch(folder: Path, context: Context) -> Iterator[Path]:
    tried: dict[Path, bytes] = {}
    before: dict[Path, bytes] = {}
    while True:
        started = time.process_time()
        try:
            pictures = _stamps(folder)
        except (OSError, SparsefieldError) as error:
            context.failed(str(error))
            pictures = {}
        # A large folder is looked at less often.
        pause = max(_SETTLE_SECONDS, 50 * (time.process_time() - started))
        for path, stamp in pictures.items():
            # A file that changed since the last look may still be being written.
            if before.get(path) == stamp != tried.get(path):
                tried[path] = stamp
                if context.recall(str(path)) != stamp:
                    yield path
        if context.stop.wait(pause if before else _SETTLE_SECONDS):
            return
        before = pictures
        tried = {path: tried[path] for path in tried if path in pictures}


def _stamps(folder: Path) -> dict[Path, bytes]:
    from node.pictures import list_pictures

    return {path: _stamp(path) for path in list_pictures([folder])}


def _stamp(path: Path) -> bytes:
    """What changes when a file is rewritten."""
    try:
        status = path.stat()
    except OSError:
        return b"unreadable"
    return b"%d %d" % (status.st_size, status.st_mtime_ns)


SOURCE = Source("camera", PICTURE, CameraSettings, add_options, options, capture)
