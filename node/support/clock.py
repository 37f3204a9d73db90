"""When a frame was captured, on a board whose clock may be wrong."""

import ctypes
import dataclasses
import functools
import sys
import time
import uuid
from pathlib import Path

DAY = 24 * 3600
PHOTOGRAPHS_SINCE = 978_307_200.0
"""2001. A camera whose clock was never set starts in 1970, 1980 or 2000."""
SET_UNTIL = 4_102_444_800.0
"""Nor has one that reads after 2100."""
SET_SINCE = 1_735_689_600.0
"""A clock that reads before 2025 has not been set."""
_GUESS = "?"
_TIME_ERROR = 5  # adjtimex(2): the clock is not synchronised


@dataclasses.dataclass(frozen=True)
class Moment:
    clock: float
    synced: bool
    boot: str
    """Which boot `uptime` is of. A guess has a mark after it, and so is stored like any other."""
    uptime: float

    @classmethod
    def ago(cls, seconds: float) -> "Moment":
        return cls(time.time() - seconds, _is_synced(), _boot(), _uptime() - seconds)

    @classmethod
    def dated(cls, clock: float) -> "Moment":
        """A time that does not rest on this board's clock, such as an old photograph's."""
        return cls(clock, True, "", 0.0)

    def as_guess(self) -> "Moment":
        """For a time that only stands in for a picture's own date."""
        return dataclasses.replace(self, boot=self.boot + _GUESS)

    @property
    def guessed(self) -> bool:
        return self.boot.endswith(_GUESS)

    def age(self) -> float | None:
        """Seconds since, whatever the clock has done. It cannot be known after a reboot."""
        same_boot = self.boot.removesuffix(_GUESS) == _boot()
        return max(0.0, _uptime() - self.uptime) if same_boot else None


def _uptime() -> float:
    # CLOCK_BOOTTIME goes on counting while the board is suspended.
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


@functools.cache
def _boot() -> str:
    path = Path("/proc/sys/kernel/random/boot_id")
    return (path.read_text() if path.exists() else uuid.uuid4().hex)[:13]


def _is_synced() -> bool:
    if sys.platform != "linux":
        return False
    return 0 <= ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(512)) < _TIME_ERROR
