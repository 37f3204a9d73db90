"""Which pictures are kept from training, to show how a model will do on those still to come."""

import datetime
import math
from collections.abc import Sequence

import numpy as np

from node.support.clock import DAY

_DAYS_SHARE = 0.1
_SHORTEST_SECONDS = 2 * DAY
_LAST_SHARE = 0.05
_LAST_MOST = 40


def first_held_day(times: Sequence[float]) -> datetime.date | None:
    """Of the fewest latest whole days that hold a tenth of the pictures.

    One date serves all folders, since cameras that stand together see the same days. None if the
    pictures span under two days, or if those days hold most of them, as when files were copied.
    """
    if np.ptp(times) < _SHORTEST_SECONDS:
        return None
    days = sorted(map(datetime.date.fromtimestamp, times))
    first = days[-math.ceil(_DAYS_SHARE * len(days))]
    return first if days.index(first) >= len(days) / 2 else None


def held_by_order(count: int) -> int:
    """How many of a folder's last pictures, where days cannot tell. A single one is trained on."""
    return min(math.ceil(count * _LAST_SHARE), _LAST_MOST, count - 1)
