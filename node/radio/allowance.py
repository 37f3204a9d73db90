"""When the radio may send, and which pictures a day's airtime is spent on."""

import dataclasses

from node.support.clock import DAY

PICTURE_SHARE = 0.95
"""The rest is for heartbeats, region names and joining."""

_STEP = 300
_SHORTEST_SAMPLE = 2 * 3600
_LEAST_BACKLOG_SHARE = 1 / 8
_TRIAL_SHARE = 1 / 4
"""On the first day the pace is a guess, and this much is spent before any frame is left out."""


@dataclasses.dataclass
class Tallies:
    """Sums for each five minutes of the last day. A sum counts until all of it is a day old."""

    sums: dict[str, float] = dataclasses.field(default_factory=dict)
    """By the time at which each ends, as text for JSON's sake."""

    def add(self, now: float, amount: float) -> None:
        end = str(int(now // _STEP + 1) * _STEP)
        self.sums = self._recent(now) | {end: self.sums.get(end, 0) + amount}

    def total(self, now: float) -> float:
        return sum(self._recent(now).values())

    def falls_to(self, now: float, level: float) -> float:
        """When the total will be no more than `level`."""
        left = self.total(now)
        for end, amount in self._recent(now).items():
            if left <= level:
                break
            now, left = int(end) + DAY, left - amount
        return now

    def _recent(self, now: float) -> dict[str, float]:
        return {end: amount for end, amount in self.sums.items() if int(end) + DAY > now}


@dataclasses.dataclass
class Account:
    """What an allowance has to remember."""

    spent: Tallies = dataclasses.field(default_factory=Tallies)
    overhead: Tallies = dataclasses.field(default_factory=Tallies)
    """The part of `spent` that was not pictures."""
    frames: Tallies = dataclasses.field(default_factory=Tallies)
    quiet_until: float = 0.0
    first_frame: float = 0.0
    last_frame: float = -3.0 * DAY
    credit: float = float(DAY)
    frame_airtime: float = 0.0
    """Of the newest."""


class Allowance:
    """No 24 hours hold more than `daily` seconds, and each uplink is followed by its silence."""

    def __init__(self, account: Account, daily: float, duty_cycle: float) -> None:
        self.daily = daily
        self._account, self._duty_cycle = account, duty_cycle

    def left(self, now: float) -> float:
        return self.daily - self._account.spent.total(now)

    def free_at(self, now: float, airtime: float) -> float:
        room_at = self._account.spent.falls_to(now, self.daily - airtime)
        return max(room_at, self._account.quiet_until)

    def spend(self, now: float, airtime: float, overhead: bool) -> None:
        """A negative `airtime` gives back what was not used after all."""
        self._account.spent.add(now, airtime)
        self._account.overhead.add(now, airtime * overhead)
        self.keep_quiet(now, airtime)

    def keep_quiet(self, now: float, airtime: float) -> None:
        self._account.quiet_until = now + airtime / self._duty_cycle

    def count_frame(self, now: float) -> None:
        account = self._account
        if now - account.last_frame > 2 * DAY:
            account.first_frame = now
        account.last_frame = now
        account.frames.add(now, 1)

    def affords(self, now: float, airtime: float, waiting: float) -> bool:
        """Whether to send a new frame, beside frames that wait for `waiting` seconds of airtime.

        Each earns an equal part of the day's airtime. So the frames that are sent are spread
        evenly over those that are taken, at whatever hours that is, and the allowance is not
        gone by noon.
        """
        account, frames = self._account, self.frames_a_day(now)
        account.frame_airtime = airtime
        for_pictures = min(PICTURE_SHARE * self.daily, self.daily - account.overhead.total(now))
        earned = for_pictures / frames
        if to_go := self._first_day_to_go(now):
            taken = account.spent.total(now) + waiting
            if taken + airtime <= _TRIAL_SHARE * self.daily:
                return True
            earned = min(earned, max(0, for_pictures - taken) / max(1, frames * to_go))
        account.credit = min(account.credit, airtime) + earned
        chosen = account.credit >= airtime
        account.credit -= airtime * chosen
        return chosen

    def backlog(self, now: float, airtime: float) -> float:
        """The airtime that may wait: what new frames, of `airtime` each, will leave over."""
        spare = PICTURE_SHARE * self.daily - airtime * self.frames_a_day(now)
        least = _TRIAL_SHARE if self._first_day_to_go(now) else _LEAST_BACKLOG_SHARE
        return min(self.left(now), max(spare, least * self.daily))

    def spare_a_day(self, now: float) -> float:
        """The airtime that pictures, at their pace, leave of their share."""
        return PICTURE_SHARE * self.daily - self._account.frame_airtime * self.frames_a_day(now)

    def spare(self, now: float) -> float:
        """What is left of that in these 24 hours."""
        return self.spare_a_day(now) - self._account.overhead.total(now)

    def _first_day_to_go(self, now: float) -> float:
        return max(0, 1 - (now - self._account.first_frame) / DAY)

    def frames_a_day(self, now: float) -> float:
        """On the first day, the pace so far is taken to go on."""
        sample = min(DAY, max(_SHORTEST_SAMPLE, now - self._account.first_frame))
        return max(1, self._account.frames.total(now) * DAY / sample)
