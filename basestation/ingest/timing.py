"""A frame's capture time, whichever of the two clocks is wrong."""

from typing import Literal, NamedTuple

from node.protocol.envelope import Envelope
from node.support.clock import PHOTOGRAPHS_SINCE, SET_SINCE, SET_UNTIL

_SKEW_SECONDS = 5.0
_TRANSIT_SECONDS = 60.0


class Earlier(NamedTuple):
    """The stream's frame before this one."""

    captured: float
    clock: float


def capture_time(
    envelope: Envelope, received: float, earlier: Earlier | None
) -> tuple[float, Literal["clock", "age", "guess"]]:
    clock = envelope.clock
    is_set = SET_SINCE <= clock <= SET_UNTIL
    if is_set and received < SET_SINCE:
        return clock, "clock"
    if envelope.age is not None:
        by_age = max(0.0, received - envelope.age)
        # A frame that is not to be confirmed may have lain in a broker's queue for any time.
        queued = envelope.synced and is_set and not envelope.confirm
        if clock <= by_age + _SKEW_SECONDS and (queued or clock >= by_age - _TRANSIT_SECONDS):
            return max(0.0, clock), "clock"
        return by_age, "age"
    possible = is_set and clock <= received + _SKEW_SECONDS
    # An old photograph carries its own date.
    if envelope.synced and (possible or PHOTOGRAPHS_SINCE <= clock < SET_SINCE):
        return clock, "clock"
    if earlier is None:
        return clock if possible else received, "guess"
    # The node's clock is taken to be as wrong as it was for the frame before.
    guess = earlier.captured + max(0.0, clock - earlier.clock)
    if possible and (guess > received or earlier.clock < SET_SINCE):
        guess = max(clock, earlier.captured)
    return min(guess, received), "guess"
