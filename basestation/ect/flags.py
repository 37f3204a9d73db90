"""What can be wrong with a frame."""

from enum import IntFlag


class Flag(IntFlag):
    FILLED = 1
    """Some readings were missing, wild or from a faulty electrode, and were filled in."""
    OUTSIDE = 2
    """The readings lie outside the calibration."""
    MISFIT = 4
    """The network's picture does not explain the readings."""
    UNUSABLE = 8
    """Over half of the readings are missing or impossible. The tomogram is NaN."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(str(member.name).lower() for member in self)
