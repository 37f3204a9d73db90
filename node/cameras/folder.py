"""Each picture of a folder, once, in name order."""

import functools
import logging
import math
import time
from collections.abc import Iterator
from pathlib import Path

from node.cameras.deadline import Deadline, StuckError
from node.cameras.devices import Shot
from node.cameras.picture_time import picture_moment
from node.cameras.schedule import Schedule
from node.cameras.settings import CameraSettings
from node.errors import SparsefieldError
from node.pictures import decode_picture, list_pictures, read_file
from node.source import Context

log = logging.getLogger(__name__)

_SETTLE_SECONDS = 1.0
IDLE_HOURS = 26.0


def folder_shots(folder: Path, settings: CameraSettings, context: Context) -> Iterator[Shot]:
    schedule, deadline, zone = (
        Schedule(settings, context),
        Deadline(settings.timeout),
        settings.zone(),
    )
    failures = 0

    def read(path: Path) -> Shot:
        # Noted with the frame, so that the picture is not sent again after a restart.
        notes = {str(path): _stamp(path)}
        data = deadline.run(path, functools.partial(read_file, path))
        return Shot(data, decode_picture(data, path), picture_moment(path, zone), notes)

    for path in _go_through(folder, context) if context.once else _watch(folder, context, deadline):
        try:
            if settings.hours and not schedule.allows(picture_moment(path, zone)):
                continue
            if not schedule.wait():
                return
            yield read(path)
        except (OSError, SparsefieldError) as error:
            _report(error, context)
            failures += 1
    if failures and context.once:
        raise SparsefieldError(f"{failures} of the pictures in {settings.path} could not be read")


def _report(error: Exception, context: Context) -> None:
    context.failed(str(error))
    if isinstance(error, StuckError):
        raise error


def _go_through(folder: Path, context: Context) -> Iterator[Path]:
    pictures = _stamps(folder)
    if not pictures:
        raise SparsefieldError(f"no pictures in {folder}")
    new = [path for path in pictures if context.recall(str(path)) != pictures[path]]
    if len(new) < len(pictures):
        log.info("%d pictures in %s were taken on an earlier run", len(pictures) - len(new), folder)
    return iter(new)


def _watch(folder: Path, context: Context, deadline: Deadline) -> Iterator[Path]:
    tried: dict[Path, bytes] = {}
    before: dict[Path, bytes] = {}
    overdue = time.monotonic() + 3600 * IDLE_HOURS
    while True:
        started = time.process_time()
        try:
            pictures = deadline.run(folder, functools.partial(_stamps, folder))
        except (OSError, SparsefieldError) as error:
            _report(error, context)
            pictures = {}
        # A large folder is looked at less often.
        pause = max(_SETTLE_SECONDS, 50 * (time.process_time() - started))
        for path, stamp in pictures.items():
            # A file that changed since the last look may still be being written.
            if before.get(path) == stamp != tried.get(path):
                tried[path] = stamp
                if context.recall(str(path)) != stamp:
                    yield path
                    overdue = time.monotonic() + 3600 * IDLE_HOURS
        if time.monotonic() > overdue:
            context.failed(f"{folder}: no new picture for {IDLE_HOURS:g} hours")
            overdue = math.inf
        if context.stop.wait(pause if before else _SETTLE_SECONDS):
            return
        before = pictures
        tried = {path: tried[path] for path in tried if path in pictures}


def _stamps(folder: Path) -> dict[Path, bytes]:
    return {path: _stamp(path) for path in list_pictures([folder])}


def _stamp(path: Path) -> bytes:
    """What changes when a file is rewritten."""
    try:
        status = path.stat()
    except OSError:
        return b"unreadable"
    return b"%d %d" % (status.st_size, status.st_mtime_ns)
