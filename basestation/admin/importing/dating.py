"""Capture times for a card's frames, from a board whose clock may have been wrong."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

from node.support.clock import SET_SINCE, Moment

_DRIFT_SECONDS = 120
_AGREED_SECONDS = 5


class Dated(NamedTuple):
    time: float
    timing: str
    """As in `frames.timing`."""


def date_frames(moments: Sequence[Moment], stored: dict[int, Dated], now: float) -> list[Dated]:
    """`moments` are in capture order, and `stored` has the station's times by place among them."""
    known = {at: Dated(moment.clock, "clock") for at, moment in enumerate(moments) if moment.synced}
    # A radio gives an old frame's age only roughly, so a synchronised clock overrules it.
    known |= {
        at: dated
        for at, dated in stored.items()
        if dated.timing != "guess"
        and abs(known.get(at, dated).time - dated.time) <= _AGREED_SECONDS
    }
    booted = {moments[at].boot: known[at].time - moments[at].uptime for at in known}
    for at, moment in enumerate(moments):
        if at not in known and moment.boot in booted:
            known[at] = Dated(booted[moment.boot] + moment.uptime, "age")
    # Guesses that are already stored are built on, so that new ones keep their order.
    known = stored | known
    places = sorted(known)

    def guess(at: int) -> float:
        clock, after = moments[at].clock, bisect.bisect(places, at)
        sides = places[max(0, after - 1) : after + 1]
        if not sides:
            return clock if SET_SINCE <= clock <= now else now - max(0, moments[-1].clock - clock)
        first, last = sides[0], sides[-1]
        start, end = known[first].time, known[last].time
        wrong_by = start - moments[first].clock
        if first == last:
            return (max if first < at else min)(clock + wrong_by, start)
        steady = abs(end - moments[last].clock - wrong_by) < _DRIFT_SECONDS
        if steady and start < clock + wrong_by < end:
            return clock + wrong_by
        return start + (end - start) * (at - first) / (last - first)

    times = [known.get(at) or Dated(min(guess(at), now), "guess") for at in range(len(moments))]
    return [
        dated._replace(timing="guess") if moment.guessed else dated
        for dated, moment in zip(times, moments, strict=True)
    ]
