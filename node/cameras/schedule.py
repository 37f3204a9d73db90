"""When to take a picture."""

import logging
import time

from node.cameras.settings import CameraSettings
from node.source import Context
from node.support.clock import SET_SINCE, Moment

log = logging.getLogger(__name__)

DEFAULT_EVERY = 600.0


class Schedule:
    def __init__(self, settings: CameraSettings, context: Context) -> None:
        self._stop = context.stop
        default = 0 if context.once else DEFAULT_EVERY
        self._every = default if settings.every is None else settings.every
        self._due = time.monotonic()
        self._text, self._hours = settings.hours, settings.daylight()
        self._trusted = settings.trust_clock
        self._said = ""

    def wait(self) -> bool:
        """Until the next picture is due. False if the node is stopping."""
        if self._stop.wait(self._due - time.monotonic()):
            return False
        self._due = max(self._due + self._every, time.monotonic() + self._every / 2)
        return True

    def allows(self, moment: Moment) -> bool:
        """A wrong clock must not cost the day's pictures, so in doubt it does."""
        if self._hours is None:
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
        inside = self._hours.include(moment.clock)
        self._say("" if inside else f"no pictures are taken outside {self._text}")
        return inside

    def _say(self, message: str) -> None:
        if message and message != self._said:
            log.info("%s", message)
        self._said = message
