"""How long a node may be quiet."""

from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from basestation.store.frames import arrival_times
from basestation.store.overview import NodeOverview
from node.support.clock import DAY

_MISSED_HEARTBEATS = 3
_MOST_FRAMES = 8000
_CONTACT_SECONDS = 600  # frames within one such step are one contact
_DAYS_LEARNT = 5
_LONGEST_NIGHT = 20 * 3600
_LATE_CONTACTS, _MISSED_CONTACTS = 4, 9  # radio packets get lost, and nights draw in


class QuietLimits(NamedTuple):
    """In seconds."""

    interval: float
    """How often it is heard while it is awake."""
    late: float
    limit: float


def quiet_limits_for(db: Connection, node: NodeOverview, minutes: float | None) -> QuietLimits:
    if interval := 60 * minutes / _MISSED_HEARTBEATS if minutes else node.heartbeat.every:
        return QuietLimits(interval, 1.5 * interval, _MISSED_HEARTBEATS * interval + 1)
    received = np.array(arrival_times(db, node.id, _MOST_FRAMES))
    return learnt_quiet_limits(received, node.last_seen)


def learnt_quiet_limits(received: np.ndarray, last_seen: float) -> QuietLimits:
    """For a node that sleeps or is on a radio, from when its frames came."""
    contacts = np.unique(received[received <= last_seen] // _CONTACT_SECONDS) * _CONTACT_SECONDS
    if not len(gaps := np.diff(contacts)):
        return QuietLimits(_CONTACT_SECONDS, DAY, DAY + _LONGEST_NIGHT)
    interval = float(np.median(gaps))
    if contacts[-1] - contacts[0] < 2 * DAY:
        night = max(_LONGEST_NIGHT, float(gaps.max()))
    else:
        # Each day's longest gap is its night. Their median leaves out an outage.
        days = (contacts[-1] - contacts[1:]) // DAY
        longest = [gaps[days == day].max() for day in np.unique(days)[:_DAYS_LEARNT]]
        night = float(np.median(longest))
    longest_wait = 1.1 * night + 4 * interval
    if last_seen - contacts[-1] > min(
        longest_wait, _time_for(_MISSED_CONTACTS, contacts, contacts[-1])
    ):
        # Its frames have stopped, and heartbeats alone come seldom on a radio.
        return QuietLimits(interval, max(DAY, night), max(DAY + _LONGEST_NIGHT, longest_wait))
    late = min(night + interval, _time_for(_LATE_CONTACTS, contacts, last_seen))
    return QuietLimits(
        interval, late, min(longest_wait, _time_for(_MISSED_CONTACTS, contacts, last_seen))
    )


def _time_for(count: int, contacts: np.ndarray, last_seen: float) -> float:
    """How long so many contacts took, from this hour on each of the last three days."""
    starts = last_seen - DAY * np.arange(1, 4)
    if contacts[0] > starts[-1]:
        return np.inf
    # An hour on too, since today's last contact may be its evening's.
    ends = contacts.searchsorted(starts + 3600) + count - 1
    return float(np.median(np.append(contacts, np.inf)[ends.clip(0, len(contacts))] - starts))
