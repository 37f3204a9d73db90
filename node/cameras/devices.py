"""One picture, now, from whatever the settings name."""

import functools
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from node.cameras.command import run_capture
from node.cameras.deadline import Deadline
from node.cameras.rpicam import Rpicam
from node.cameras.settings import CameraSettings, split_command
from node.pictures import decode_picture, read_file
from node.support.clock import Moment


class Shot(NamedTuple):
    data: bytes
    """The file, as the camera wrote it."""
    image: Image.Image
    moment: Moment
    notes: dict[str, bytes]
    """To be remembered with its frame."""
    fingerprint: bytes | None = None
    """Of a folder's picture."""
    again: bool = False
    """Whether it has been sent before, with other regions."""


class Device:
    def __init__(
        self, settings: CameraSettings, stop: threading.Event, gains: bytes | None = None
    ) -> None:
        self._notes: dict[str, bytes] = {}
        self._read: Callable[[], bytes]
        seconds = settings.timeout
        if settings.source == "rpicam":
            self._read = rpicam = Rpicam(settings.rpicam, seconds, stop, gains)
            self.name, self._notes = "rpicam-still", rpicam.notes
            seconds *= 2  # it may run twice
        elif settings.source == "command":
            words = split_command(settings.command or "", "command")
            self.name = Path(words[0]).name
            self._read = lambda: run_capture(words, settings.timeout, stop)[0]
        elif settings.source == "url":
            from node.cameras.snapshot import fetch_snapshot, origin

            self.name = origin(settings.url or "")
            self._read = functools.partial(fetch_snapshot, settings)
        else:
            self.name = str(settings.path)
            self._read = functools.partial(read_file, Path(self.name))
        self._deadline = Deadline(seconds)

    def take(self) -> Shot:
        data = self._deadline.run(self.name, self._read)
        moment = Moment.ago(0)
        return Shot(data, decode_picture(data, self.name), moment, self._notes)
