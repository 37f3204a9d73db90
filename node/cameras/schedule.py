"""When to take a picture."""

import logging
import time

from node.cameras.settings import CameraSettings
from node.source import Context
from node.support.clock import SET_SINCE, Moment

log = logging.getLogger(__name__)

DEFAULT_EVERY = 600.0
_LOOK_SECONDS = 1.0


class Schedule:
    """It follows what the station sets, at once."""

    def __init__(self, settings: CameraSettings, context: Context) -> None:
        self._own, self._context = settings, context
        self._last: float | None = None
        """When the last picture was due."""
        self._trusted = settings.trust_clock
        self._said = ""

    def wait(self) -> bool:
        """Until the next picture is due. False if the node is stopping."""
        while True:
            now, every = time.monotonic(), self._every()
            due = now if self._last is None else self._last + every
            if self._context.stop.wait(min(due - now, _LOOK_SECONDS)):
                return False
            if due - now <= _LOOK_SECONDS:
                self._last = max(due, time.monotonic() - every / 2)
                return True

    def _every(self) -> float:
        """With `once`, it is a timer that wakes the node, and no station can change that."""
        if self._context.once:
            return self._own.every or 0
        every = self._context.control.settings.every
        return DEFAULT_EVERY if every is None else every

    def allows(self, moment: Moment) -> bool:
        """A wrong clock must not cost the day's pictures, so in doubt it does."""
        settings: CameraSettings = self._context.control.settings
        if (hours := settings.daylight()) is None:
            return True
        if moment.age() is not None:
            # The kernel calls its clock unsynchronised some hours after the link is lost.
            self._trusted |= moment.synced
            if not (self._trusted and moment.clock >= SET_SINCE):
                self._say(
                    "the clock cannot be trusted, so pictures are taken at all hours. It needs"
                    " network time, or a battery and camera.trust_clock = true"
                )
                return True
        inside = hours.include(moment.clock)
        self._say("" if inside else f"no pictures are taken outside {settings.hours}")
        return inside

    def _say(self, message: str) -> None:
        if message and message != self._said:
            log.info("%s", message)
        self._said = message
