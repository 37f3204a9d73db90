"""When the heartbeat and the region names go on the air."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

from node.packets.trailer import roster_of
from node.protocol.heartbeat import Heartbeat
from node.protocol.radio_notes import HEARTBEAT_PORT, NAMES_PORT, RegionNames, write_heartbeat
from node.radio.allowance import PICTURE_SHARE
from node.radio.ledger import Entries
from node.support.clock import DAY

_HEARTBEAT_SECONDS = DAY / 4
_FAILURE_SECONDS = 3600
_NAMES_SECONDS = DAY
_BURST_SECONDS = DAY / 4


class Note(NamedTuple):
    port: int
    payload: bytes
    told: dict[str, float]
    """What changes in `Told` once it is sent."""


class Reporting:
    """Notes keep to the share of the allowance that pictures leave them."""

    def __init__(self, entries: Entries, daily: float, heartbeat: Callable[[], Heartbeat]) -> None:
        self._entries, self._told, self._heartbeat = entries, entries.told, heartbeat
        self._seconds_a_second = DAY / ((1 - PICTURE_SHARE) * daily)

    def due(self, now: float, limit: int, unsent: int | None) -> Note | None:
        """`unsent` is the newest frame, if none of those that wait fits the data rate."""
        told = self._told
        # A network raises the data rate only for a node that it hears.
        probe = unsent is not None and unsent > told.probed
        if told.paid_until > now and not probe:
            return None
        heartbeat = self._heartbeat()
        if not (heartbeat.sequence or heartbeat.failures):
            return None  # There is nothing to tell yet.
        failures = heartbeat.failures or 0
        interval = _HEARTBEAT_SECONDS if failures == told.failures else _FAILURE_SECONDS
        names = self._names(now, heartbeat.rosters, limit)
        names_first = names and told.names < told.heartbeat
        if probe or (now >= told.heartbeat + interval and not names_first):
            sent = {"heartbeat": now, "failures": failures}
            sent |= {"probed": unsent} if unsent is not None else {}
            thinned = (heartbeat.thinned or 0) + self._entries.progress.left_out
            heartbeat = dataclasses.replace(heartbeat, thinned=thinned)
            return Note(HEARTBEAT_PORT, write_heartbeat(heartbeat, limit), sent)
        return names

    def sent(self, note: Note, now: float, airtime: float) -> None:
        vars(self._told).update(note.told)
        if "probed" not in note.told:
            since = max(self._told.paid_until, now - _BURST_SECONDS)
            self._told.paid_until = since + airtime * self._seconds_a_second

    def _names(self, now: float, rosters: list[tuple[str, ...]], limit: int) -> Note | None:
        """Each roster in turn when they change, and again each day in case an uplink was lost."""
        told, numbers = self._told, list(map(roster_of, rosters))
        at = first = 0
        if told.roster in numbers:
            first = told.next_name
            at = numbers.index(told.roster) + (not first)
        if not rosters or (at == len(rosters) and now < told.names + _NAMES_SECONDS):
            return None
        names, roster = rosters[at % len(rosters)], numbers[at % len(rosters)]
        note = RegionNames.fitting(names, first, limit)
        sent = {"names": now, "roster": roster, "next_name": (first + len(note.names)) % len(names)}
        return Note(NAMES_PORT, note.to_bytes(), sent) if len(note.to_bytes()) <= limit else None
