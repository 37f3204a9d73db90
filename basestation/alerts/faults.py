"""Faults in a node itself: a bad electrode, a source that gives nothing, or a shared id."""

import collections
import dataclasses
import itertools
import statistics
import time
from sqlite3 import Connection

from basestation.kinds.capacitance.curves import latest_state
from basestation.store.alerts import Incidents, OpenTrouble, Trouble, open_troubles
from basestation.store.frames import arrival_times, last_arrival
from basestation.store.nodes import nodes_and_kinds
from basestation.store.overview import NodeOverview
from basestation.store.twins import list_twins
from node.protocol.envelope import CAPACITANCE
from node.support.clock import DAY

_FRAME_FAULTS = {
    "unusable": "its readings are unusable: check the cable and the calibration",
    "misfit": "its description does not fit its readings",
}
# A loose contact must not fire again and again.
_SOUND_READINGS, _SOUND_SECONDS = 3, 10
_FAILED_CAPTURES, _FAILED_HEARTBEATS = 3, 2
_TWIN_GONE_SECONDS = 2 * DAY
_IDLE_SECONDS, _IDLE_GAPS, _GAPS_LEARNT = 2 * DAY, 2.5, 10
_BACKLOG_SECONDS = 600  # for a node that is heard again to deliver what it holds


@dataclasses.dataclass
class _Recovery:
    """Of an electrode, since it was last seen faulty."""

    since: float
    readings: set[float] = dataclasses.field(default_factory=set)


class Faults:
    def __init__(self, db: Connection, incidents: Incidents) -> None:
        self._db, self._incidents = db, incidents
        self._recoveries: dict[int, _Recovery] = {}
        self._failures: dict[int, tuple[int, list[int]]] = {}
        self._idle_from: dict[int, tuple[int, float]] = {}
        """Each node's count of frames, and its `last_seen` when that was first noticed."""

    def look(self, nodes: list[NodeOverview]) -> None:
        electrodes = open_troubles(self._db, ["electrode"])
        captures = open_troubles(self._db, ["capture"])
        for node_id, _, kind in nodes_and_kinds(self._db):
            if kind == CAPACITANCE:
                self._look_at_electrodes(node_id, electrodes.get(node_id, []))
        idle = open_troubles(self._db, ["idle"])
        for node in nodes:
            self._look_at_captures(node, captures.get(node.id, []))
            if node.id not in captures or node.id in idle:
                self._look_at_idleness(node, idle.get(node.id, []))
        self._look_at_twins()

    def _look_at_twins(self) -> None:
        entries, troubles = open_troubles(self._db, ["twin"]), collections.defaultdict(list)
        known = {e.trouble.detail: e.trouble for of_node in entries.values() for e in of_node}
        for twin in list_twins(self._db):
            if twin["apart"] < _TWIN_GONE_SECONDS:
                detail = f"two nodes have this id; one is kept as {twin['name']}. Give it its own"
                new = Trouble("twin", detail, twin["last_seen"])
                troubles[twin["twin_of"]].append(known.get(detail, new))
        for node_id in {*entries, *troubles}:
            self._incidents.settle(node_id, entries.get(node_id, []), troubles[node_id])

    def _look_at_electrodes(self, node_id: int, entries: list[OpenTrouble]) -> None:
        if (state := latest_state(self._db, node_id)) is None:
            return
        faults = [f"electrode {number} is dead" for number in state.dead]
        faults += [f"electrode {number} is stuck" for number in state.stuck]
        faults += [_FRAME_FAULTS[flag] for flag in state.flags if flag in _FRAME_FAULTS]
        troubles = {fault: Trouble("electrode", fault, state.time) for fault in faults}
        for entry in entries:
            if not self._has_recovered(entry, state.time, entry.trouble.detail in faults):
                troubles[entry.trouble.detail] = entry.trouble
        self._incidents.settle(node_id, entries, list(troubles.values()))

    def _has_recovered(self, entry: OpenTrouble, reading: float, is_faulty: bool) -> bool:
        recovery = self._recoveries.pop(entry.id, None) or _Recovery(time.monotonic())
        if is_faulty:
            return False
        recovery.readings.add(reading)
        lasted = time.monotonic() > recovery.since + _SOUND_SECONDS
        if lasted and len(recovery.readings) >= _SOUND_READINGS:
            return True
        self._recoveries[entry.id] = recovery
        return False

    def _look_at_captures(self, node: NodeOverview, entries: list[OpenTrouble]) -> None:
        """Heartbeat after heartbeat counts more failures, and no frame comes between them."""
        failures = node.heartbeat.failures or 0
        frames, counts = self._failures.setdefault(node.id, (node.frames, [failures]))
        if frames != node.frames:
            self._failures[node.id] = node.frames, [failures]
            self._incidents.clear(entries)
        elif failures > counts[-1] and not entries:
            counts.append(failures)
            if len(counts) > _FAILED_HEARTBEATS and failures - counts[0] >= _FAILED_CAPTURES:
                detail = f"its captures fail: {node.heartbeat.last_failure or 'it gives no reason'}"
                self._incidents.fire({node.id: [Trouble("capture", detail, node.last_seen)]})

    def _look_at_idleness(self, node: NodeOverview, entries: list[OpenTrouble]) -> None:
        """By when it was last heard, so that a node that is silent is not idle too."""
        if self._idle_from.get(node.id, (None,))[0] != node.frames:
            self._idle_from[node.id] = node.frames, node.last_seen
            last = last_arrival(self._db, node.id)
            self._incidents.clear([each for each in entries if last and last > each.trouble.since])
        noticed = self._idle_from[node.id][1]
        if entries or node.last_seen < noticed + _BACKLOG_SECONDS:
            return
        since = last_arrival(self._db, node.id) or noticed
        if (quiet := node.last_seen - since) > _IDLE_SECONDS:
            times = sorted(arrival_times(self._db, node.id, _GAPS_LEARNT))
            usual = statistics.median([b - a for a, b in itertools.pairwise(times)] or [0])
            if quiet > _IDLE_GAPS * usual:
                detail = f"it is heard, but has sent nothing for {quiet / DAY:.0f} days"
                self._incidents.fire({node.id: [Trouble("idle", detail, since)]})
