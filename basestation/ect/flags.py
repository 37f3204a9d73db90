"""What can be wrong with an electrode or a frame."""

from enum import IntEnum, IntFlag


class Health(IntEnum):
    OK = 0
    DEAD = 1
    STUCK = 2


class Flag(IntFlag):
    FILLED = 1
    """Some readings were missing, wild or from a faulty electrode, and were filled in."""
    OUTSIDE = 2
    """The readings lie outside the calibration."""
    MISFIT = 4
    """The sensor's description does not explain the calibrations, or the picture the readings."""
    UNUSABLE = 8
    """Over half of the readings are missing or impossible. The tomogram is NaN."""
    ESTIMATED = 16
    """There is one calibration, and the other is estimated from it."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(str(member.name).lower() for member in self)
