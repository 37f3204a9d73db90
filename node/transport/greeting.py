"""Finding out what the station takes. One of the first release never says."""

import contextlib

from node.protocol.answers import Takes
from node.transport.flights import WINDOW
from node.transport.spool import Spool
from node.transport.spool_file import SpoolError

_NOTE = "station takes"
_FIRST_WAIT_SECONDS, _WAIT_SECONDS = 3.0, 10.0
_ASKING_SECONDS = 4.0


class StationAbilities:
    """Asked afresh whenever the link or the station comes back, as it may be another station.

    `longest_wait` is how long frames may be held back for its greeting.
    """

    def __init__(self, spool: Spool, longest_wait: float) -> None:
        self.takes = Takes(0)
        self._spool, self._longest_wait = spool, longest_wait
        note = spool.recall(_NOTE)
        self._last_known = Takes(note[0]) if note else None
        self._is_known = False
        self._wait_until = self._asked = 0.0

    @property
    def may_take_changes(self) -> bool:
        """Then a frame's picture is worth keeping until it is sent."""
        return self._last_known is None or Takes.CHANGE_FRAMES in self._last_known

    def took(self, ability: Takes) -> bool:
        """When it was last heard."""
        return ability in (self._last_known or Takes(0))

    def ask(self, now: float) -> None:
        self.takes, self._is_known = Takes(0), False
        if self._last_known is None:
            wait = _FIRST_WAIT_SECONDS
        else:
            wait = _WAIT_SECONDS if self._last_known else 0
        self._wait_until, self._asked = now + min(wait, self._longest_wait), now

    def should_ask_again(self, now: float) -> bool:
        """A heartbeat or its greeting can be lost."""
        if is_due := not self._is_known and self._asked + _ASKING_SECONDS < now < self._wait_until:
            self._asked = now
        return is_due

    def greeted(self, takes: Takes) -> None:
        self.takes, self._is_known = takes, True
        if takes != self._last_known:
            self._last_known = takes
            with contextlib.suppress(SpoolError):
                self._spool.remember(_NOTE, bytes([takes]))

    def answered(self) -> None:
        """A frame that followed the heartbeat is confirmed, so any greeting would have come."""
        if not self._is_known:
            self.greeted(Takes(0))

    def window(self, now: float) -> int:
        """How many frames may be on their way."""
        if self._is_known:
            return WINDOW
        if now < self._wait_until:
            return 0
        # A station that used to greet is likely only slow, so few frames go to it as shaped ones.
        return 1 if self._last_known else WINDOW
