"""A fair share of the inbox for each node."""

import collections
import time

from basestation.ingest.arrivals import Arrival

_BURST_SECONDS = 4
_HELD_BYTES = 64_000_000
_HELD_BYTES_A_NODE = 4_000_000
_OVERHEAD_BYTES = 1000
_NAMES_TRACKED = 100_000


class RateLimit:
    """A token bucket for each node, and caps on the memory that waiting arrivals take."""

    def __init__(self, messages_a_second: float) -> None:
        self._interval = 1 / messages_a_second
        self._paid_until: dict[str, float] = {}
        self._held: collections.Counter[str] = collections.Counter()
        self._all_held = 0

    def take(self, arrival: Arrival) -> bool:
        node, now = arrival.node, time.monotonic()
        paid_until = max(now, self._paid_until.get(node, now))
        greedy = paid_until > now + _BURST_SECONDS or self._held[node] > _HELD_BYTES_A_NODE
        # A frame that will not be sent again cannot be put off, only lost.
        if self._all_held > _HELD_BYTES or (greedy and not arrival.is_one_way):
            return False
        if len(self._paid_until) > _NAMES_TRACKED:
            self._paid_until.clear()
        if not greedy:
            self._paid_until[node] = paid_until + self._interval
        self._hold(node, arrival.size + _OVERHEAD_BYTES)
        return True

    def release(self, arrival: Arrival) -> None:
        self._hold(arrival.node, -arrival.size - _OVERHEAD_BYTES)

    def _hold(self, node: str, size: int) -> None:
        self._all_held += size
        self._held[node] += size
        if not self._held[node]:
            del self._held[node]
