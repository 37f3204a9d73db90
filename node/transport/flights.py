"""Which frames are on their way to the station, and which must be sent again."""

import itertools
from typing import NamedTuple

WINDOW = 32
FIRST_TIMEOUT = 2.0
_LONGEST_TIMEOUT = 120.0


class _Flight(NamedTuple):
    sequence: int
    label: int
    sent: float


class Flights:
    """Each sending has its own label, which the confirmation returns.

    Messages keep their order, so a confirmation shows that all sent before it were confirmed or
    lost. Silence shows nothing, as the link may only be slow: it is met with a single probe.
    """

    def __init__(self) -> None:
        self.timeout = FIRST_TIMEOUT
        self._flights: list[_Flight] = []
        self._labels = itertools.count()
        self._quiet_since = 0.0

    def reset(self) -> None:
        """The link or the station has come back, so all that was on its way is lost."""
        self._flights.clear()
        self.timeout = FIRST_TIMEOUT

    def to_send(self, oldest: list[int], newest: int | None, now: float) -> list[int]:
        """Given the spool's oldest `WINDOW` frames and its newest."""
        flying = {flight.sequence for flight in self._flights}
        due = [sequence for sequence in oldest if sequence not in flying]
        if newest is None or not oldest:
            return []
        # The newest jumps the queue, so that a backlog does not hide the present.
        if newest > oldest[-1] >= max(flying, default=0):
            due.insert(0, newest)
        if not due and now - self._quiet_since > self.timeout:
            self._quiet_since = now
            self.timeout = min(1.5 * self.timeout, _LONGEST_TIMEOUT)
            return oldest[:1]
        return due

    def sent(self, sequence: int, now: float) -> int:
        """Returns the label."""
        if not self._flights:
            self._quiet_since = now
        flight = _Flight(sequence, next(self._labels) % 65536, now)
        self._flights = [*self._flights[-8 * WINDOW :], flight]
        return flight.label

    def answered(self, sequence: int, label: int, now: float) -> bool:
        """Returns whether that sending was on its way."""
        self._quiet_since = now
        for place, flight in enumerate(self._flights):
            if (flight.sequence, flight.label) == (sequence, label):
                self.timeout = min(max(FIRST_TIMEOUT, 2 * (now - flight.sent)), _LONGEST_TIMEOUT)
                self._flights = self._flights[place + 1 :]
                return True
        return False
