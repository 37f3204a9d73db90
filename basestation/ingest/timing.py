"""A frame's capture time, whichever of the two clocks is wrong."""

from typing import Literal, NamedTuple

from basestation.store.eras import Correction
from node.protocol.envelope import Envelope
from node.support.clock import DAY, PHOTOGRAPHS_SINCE, SET_SINCE, SET_UNTIL

_SKEW_SECONDS = 5.0
_TRANSIT_SECONDS = 60.0


class Earlier(NamedTuple):
    """The stream's frame before this one."""

    captured: float
    clock: float


def agrees(clock: float, by_age: float) -> bool:
    """Whether a node's clock at capture bears out the time of arrival, less the frame's age."""
    return by_age - _TRANSIT_SECONDS <= clock <= by_age + _SKEW_SECONDS


def capture_time(
    envelope: Envelope, received: float, earlier: Earlier | None
) -> tuple[float, Literal["clock", "age", "guess"]]:
    time, timing = _by_clocks(envelope, received, earlier)
    return time, "guess" if envelope.guessed else timing


def _by_clocks(
    envelope: Envelope, received: float, earlier: Earlier | None
) -> tuple[float, Literal["clock", "age", "guess"]]:
    clock = envelope.clock
    is_set = SET_SINCE <= clock <= SET_UNTIL
    if is_set and received < SET_SINCE:
        return clock, "clock"
    possible = is_set and clock <= received + _SKEW_SECONDS
    # An old photograph carries its own date.
    is_dated = envelope.age is None and PHOTOGRAPHS_SINCE <= clock < SET_SINCE
    if envelope.synced and (is_set or is_dated):
        # A date still to come may be a photograph's mistake, or the station's.
        return clock, "guess" if envelope.age is None and is_set and not possible else "clock"
    if envelope.age is not None:
        # Before 1970 only while the station's clock is unset, so that it can be put right.
        by_age = max(min(0.0, received - SET_SINCE), received - envelope.age)
        if clock >= PHOTOGRAPHS_SINCE and agrees(clock, by_age):
            return clock, "clock"
        # The frame before may have been longer on its way, and must not pass this one.
        is_passed = earlier and agrees(by_age, earlier.captured) and earlier.captured > by_age
        return earlier.captured if earlier and is_passed else by_age, "age"
    if earlier is None:
        return clock if possible else received, "guess"
    # The node's clock is taken to be as wrong as it was for the frame before.
    guess = earlier.captured + max(0.0, clock - earlier.clock)
    if possible and (guess > received or earlier.clock < SET_SINCE):
        guess = max(clock, earlier.captured)
    return min(guess, received), "guess"


def corrected_time(
    captured: float, timing: str, clock: float, received: float, correction: Correction
) -> tuple[float, str]:
    """A stored time and its basis, now that the station's clock is known to have been wrong."""
    # A node whose clock agreed with a wrong one was as wrong.
    if timing != "age" and captured == clock and not agrees(clock, received):
        return captured, timing
    if timing == "guess" and captured != received:
        return min(captured, received + correction.seconds), timing
    moved = captured + correction.seconds
    if timing != "guess" and correction.exact:
        return (clock, "clock") if agrees(clock, moved) else (moved, "age")
    return clock if moved - DAY <= clock <= moved + _SKEW_SECONDS else moved, "guess"
