"""Which frames' references a node holds, and which of them a station must therefore keep."""

import dataclasses
from collections.abc import Iterable
from typing import Generic, TypeVar

REACH = 32
"""A node keeps no reference that is this many frames older than its newest, or more."""

_STRIDES = ((4, 1), (8, 2), (REACH, 8))  # under so many frames old, keep every so-manyth

Held = TypeVar("Held")


@dataclasses.dataclass
class Pool(Generic[Held]):
    """What a node holds, by frame number. Only the `confirmed` may be referred to."""

    sent: dict[int, Held] = dataclasses.field(default_factory=dict)
    confirmed: dict[int, Held] = dataclasses.field(default_factory=dict)

    def add(self, frame: int, held: Held) -> None:
        # One numbered higher is left from before the numbering went back.
        self.confirmed = {n: each for n, each in self.confirmed.items() if n < frame}
        self.sent[frame] = held

    def confirm(self, frame: int) -> None:
        known = self.confirmed | {frame: self.sent.pop(frame)}
        self.confirmed = {number: known[number] for number in worth_keeping(known)}


def worth_keeping(confirmed: Iterable[int]) -> set[int]:
    """Which of these confirmed frames a node keeps: the newest, and fewer as they get older.

    A frame that is left out is also left out of any set with a later newest frame.
    """
    frames = set(confirmed)
    newest = max(frames, default=0)
    return {frame for frame in frames if may_be_named(frame, newest)}


def may_be_named(frame: int, newest: int) -> bool:
    """Whether a node that has had frame `newest` confirmed can still refer to `frame`."""
    return any(newest - frame < age and frame % stride == 0 for age, stride in _STRIDES)


def is_still_needed(frame: int, newest_named: int, newest: int) -> bool:
    """Whether a station that has decoded up to frame `newest` keeps `frame`'s reference.

    The node has had `newest_named` confirmed, and may yet hear of any recent frame after it.
    """
    if frame > newest_named:
        return newest - frame < 2 * REACH
    return may_be_named(frame, newest_named)
