"""Each frame's figures as a row of text."""

from collections.abc import Iterator

import numpy as np

from basestation.ect.flags import Flag, Health
from basestation.support.times import utc
from node.capacitance.stamps import is_date

SUMMARY_COLUMNS = ("fraction", "water_content", "water_ml", "dead", "stuck", "flags")


def summary_rows(
    fraction: np.ndarray, water: np.ndarray, volume: float, health: np.ndarray, flags: np.ndarray
) -> Iterator[list[str]]:
    """The `SUMMARY_COLUMNS` of each frame."""
    for share, content, states, flag in zip(fraction, water, health, flags, strict=True):
        yield [
            *(number(value) for value in (share, content, content * volume)),
            *(electrodes_in(states, state) for state in (Health.DEAD, Health.STUCK)),
            " ".join(Flag(int(flag)).names),
        ]


def electrodes_in(health: np.ndarray, state: Health) -> str:
    return " ".join(str(index + 1) for index in np.flatnonzero(health == state.value))


def number(value: float, digits: int = 5) -> str:
    return f"{value:.{digits}g}" if value == value else ""


def time_cell(stamp: float) -> str:
    return utc(round(stamp, 3)) if is_date(stamp) else number(stamp, 14)
