"""Each picture of a folder, once, in the order they were taken."""

import functools
import logging
import math
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from node.cameras.deadline import Deadline, StuckError
from node.cameras.devices import Shot
from node.cameras.schedule import Schedule
from node.cameras.sent import Sent, fingerprint_of, stamp_of
from node.cameras.settings import CameraSettings
from node.errors import SparsefieldError
from node.pictures import decode_picture, no_pictures, read_file
from node.pictures.dates import Taken, picture_moment, picture_time
from node.pictures.finding import find_pictures, in_capture_order, undated_copies
from node.source import Context

log = logging.getLogger(__name__)

_SETTLE_SECONDS = 1.0
_COARSEST_FILE_TIME = 2.0  # FAT's
IDLE_HOURS = 26.0

Stamps = dict[Path, bytes]


def folder_shots(folder: Path, settings: CameraSettings, context: Context) -> Iterator[Shot]:
    reader = _Reader(folder, settings, context)
    return reader.go_through() if context.once else reader.watch()


class _Reader:
    def __init__(self, folder: Path, settings: CameraSettings, context: Context) -> None:
        self._folder, self._settings, self._context = folder, settings, context
        self._schedule, self._deadline = Schedule(settings, context), Deadline(settings.timeout)
        self._sent = Sent(context, settings.regions)
        self._times: dict[tuple[Path, bytes], Taken] = {}
        self._watched_since = math.inf
        self._failures = self._known = 0
        self._told_of_guess = False

    def go_through(self) -> Iterator[Shot]:
        if not (stamps := self._look()):
            raise no_pictures([self._folder])
        yield from self._shots(stamps, stamps)
        if self._known:
            log.info("%d pictures in %s were taken on an earlier run", self._known, self._folder)
        if self._failures:
            where = self._settings.path
            raise SparsefieldError(f"{self._failures} of the pictures in {where} could not be read")

    def watch(self) -> Iterator[Shot]:
        tried: Stamps = {}
        before: Stamps = {}
        there_at_first: Stamps | None = None
        overdue = time.monotonic() + 3600 * IDLE_HOURS
        self._watched_since = time.monotonic()
        while True:
            started = time.process_time()
            try:
                stamps = self._deadline.run(self._folder, self._look)
            except (OSError, SparsefieldError) as error:
                self._report(error)
                stamps = {}
            # A large folder is looked at less often.
            pause = max(_SETTLE_SECONDS, 50 * (time.process_time() - started))
            if there_at_first is None:
                there_at_first = stamps
                if not (stamps or self._failures):
                    log.info("%s", no_pictures([self._folder]))
            # A file that changed since the last look may still be being written.
            new = [path for path in stamps if before.get(path) == stamps[path] != tried.get(path)]
            tried = {path: tried[path] for path in tried if path in stamps}
            tried |= {path: stamps[path] for path in new}
            appeared = {path for path in new if there_at_first.get(path) != stamps[path]}
            for shot in self._shots(new, stamps, appeared):
                yield shot
                del shot  # Or two pictures at full resolution would be held at once.
                overdue = time.monotonic() + 3600 * IDLE_HOURS
            if time.monotonic() > overdue:
                self._context.failed(f"{self._folder}: no new picture for {IDLE_HOURS:g} hours")
                overdue = math.inf
            if self._context.stop.wait(pause if before else _SETTLE_SECONDS):
                return
            before = stamps

    def _look(self) -> Stamps:
        return {path: stamp_of(path) for path in find_pictures(self._folder)}

    def _shots(
        self, paths: Collection[Path], stamps: Stamps, appeared: Collection[Path] = ()
    ) -> Iterator[Shot]:
        """`stamps` is of the whole folder, and those that `appeared` came while it was watched."""
        unsent = [path for path in paths if not self._sent.has_file(path, stamps[path])]
        self._known += len(paths) - len(unsent)
        for path in self._in_order(unsent, stamps) if unsent else ():
            if self._context.stop.is_set():
                return
            try:
                yield from self._shot(path, path in appeared)
            except (OSError, SparsefieldError) as error:
                # One that has been moved meanwhile will be found where it went.
                if self._context.once or isinstance(error, StuckError) or path.exists():
                    self._report(error)

    def _in_order(self, paths: list[Path], stamps: Stamps) -> list[Path]:
        self._times = {key: self._times[key] for key in self._times.keys() & stamps.items()}
        times = self._dated(paths, stamps)
        sizes = {stamps[path].split()[0] for path in times if times[path].guessed}
        alike = self._dated([path for path in stamps if stamps[path].split()[0] in sizes], stamps)
        copies = set(undated_copies(times, times | alike))
        return [path for path in in_capture_order(times) if path not in copies]

    def _dated(self, paths: list[Path], stamps: Stamps) -> dict[Path, Taken]:
        times = {}
        for path in paths:
            try:
                times[path] = self._taken(path, stamps[path])
            except SparsefieldError as error:
                self._report(error)
        return times

    def _taken(self, path: Path, stamp: bytes) -> Taken:
        if (path, stamp) not in self._times:
            date = functools.partial(picture_time, path, self._settings.zone())
            self._times[path, stamp] = self._deadline.run(path, date)
        return self._times[path, stamp]

    def _shot(self, path: Path, appeared: bool) -> Iterator[Shot]:
        """One or none."""
        taken = self._taken(path, stamp := stamp_of(path))
        watched = time.monotonic() - self._watched_since + _COARSEST_FILE_TIME
        moment = picture_moment(taken, appeared and time.time() - taken.modified < watched)
        if not self._schedule.allows(moment):
            return
        data = self._deadline.run(path, functools.partial(read_file, path))
        fingerprint = fingerprint_of(data, path, taken)
        if self._sent.has_picture(path, stamp, taken, fingerprint):
            self._known += 1
        elif self._schedule.wait():
            if moment.guessed:
                self._tell_of_guess(path)
            notes = self._sent.notes(path, stamp, fingerprint)
            again = self._sent.is_repeat(fingerprint)
            yield Shot(data, decode_picture(data, path), moment, notes, fingerprint, again)

    def _tell_of_guess(self, path: Path) -> None:
        if not self._told_of_guess:
            log.warning(
                "%s has no date in its EXIF or its name, so its time is guessed from the file's."
                " All such pictures are flagged time_guessed",
                path,
            )
        self._told_of_guess = True

    def _report(self, error: Exception) -> None:
        self._failures += 1
        self._context.failed(str(error))
        if isinstance(error, StuckError):
            raise error
