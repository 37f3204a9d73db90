"""How long a node may be quiet."""

import dataclasses
from sqlite3 import Connection

import numpy as np

from basestation.store.overview import NodeOverview

_DAY = 86400
_MISSED_HEARTBEATS = 3
_DAYS_LEARNT = 5
_MOST_FRAMES = 8000
_LEAST_GRACE = 900
_LONGEST_NIGHT = 20 * 3600


@dataclasses.dataclass(frozen=True)
class Patience:
    usual: float
    """The longest that it is usually quiet, in seconds."""
    limit: float

    def is_late(self, quiet: float) -> bool:
        return quiet > self.usual + min(self.usual, self.limit - self.usual) / 2


def patience_for(db: Connection, node: NodeOverview, minutes: float | None) -> Patience:
    if minutes:
        return Patience(60 * minutes / _MISSED_HEARTBEATS, 60 * minutes)
    if every := node.heartbeat.every:
        return Patience(every, _MISSED_HEARTBEATS * every + 5)
    rows = db.execute(
        "SELECT captured FROM frames WHERE node_id = ? ORDER BY captured DESC LIMIT ?",
        (node.id, _MOST_FRAMES),
    )
    return learnt_patience(np.array([captured for (captured,) in rows][::-1]))


def learnt_patience(times: np.ndarray) -> Patience:
    """For a node that sleeps or is on a radio, from when its frames were captured."""
    gaps = np.diff(times)
    if not len(gaps):
        return Patience(_DAY, _DAY + _LONGEST_NIGHT)
    # Radio packets get lost, and nights draw in.
    grace = max(_LEAST_GRACE, 4 * float(np.median(gaps)))
    if times[-1] - times[0] < 2 * _DAY:
        usual = max(_LONGEST_NIGHT, float(gaps.max()))
        return Patience(usual, usual + grace)
    # Each day's longest gap is its night. Their median leaves out an outage.
    days = (times[-1] - times[1:]) // _DAY
    usual = float(np.median([gaps[days == day].max() for day in np.unique(days)[:_DAYS_LEARNT]]))
    return Patience(usual, 1.1 * usual + grace)
