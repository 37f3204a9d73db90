"""Nodes that have fallen silent. Those that did so together are one alert."""

import time
from sqlite3 import Connection

from basestation.alerts.quiet_limits import QuietLimits, quiet_limits_for
from basestation.store.alerts import Incidents, Trouble, open_troubles, was_dismissed
from basestation.store.overview import NodeOverview

_TOGETHER_INTERVALS, _TOGETHER_SECONDS = 3, (60, 6 * 3600)
_LEAST_LEARNT_SECONDS = 1200  # before which the store need not be asked


class Silence:
    def __init__(self, db: Connection, incidents: Incidents, minutes: float | None) -> None:
        self._db, self._incidents, self._minutes = db, incidents, minutes
        self._heard: dict[int, tuple[float, float]] = {}
        """Each node's `last_seen`, and when that was first noticed, on a clock that never steps."""
        self._limits: dict[int, tuple[float, QuietLimits]] = {}

    def look(self, nodes: list[NodeOverview]) -> None:
        for node in nodes:
            if self._heard.get(node.id, (None,))[0] != node.last_seen:
                self._heard[node.id] = node.last_seen, time.monotonic()
        silent = {id_: entry for id_, (entry,) in open_troubles(self._db, ["silent"]).items()}
        heard = [n for n in nodes if n.id in silent and n.last_seen != silent[n.id].trouble.since]
        self._incidents.clear([silent.pop(node.id) for node in heard])
        began: dict[int, float] = {}
        for entry in sorted(silent.values(), key=lambda entry: entry.trouble.since):
            began.setdefault(entry.incident, entry.trouble.since)

        late = [node for node in nodes if node.id not in silent and self._is_late(node)]
        late.sort(key=lambda node: node.last_seen)
        while first := next((n for n in late if self._quiet(n) > self._of(n).limit), None):
            together = [node for node in late if self._near(node.last_seen, first, node)]
            troubles = {
                n.id: [Trouble("silent", "it has fallen silent", n.last_seen)] for n in together
            }
            joins = next((id_ for id_ in began if self._near(began[id_], first)), None)
            began.setdefault(self._incidents.fire(troubles, joins), first.last_seen)
            late = [node for node in late if node.id not in troubles]

    def _near(self, moment: float, first: NodeOverview, *others: NodeOverview) -> bool:
        reach = _TOGETHER_INTERVALS * max(self._of(node).interval for node in (first, *others))
        least, most = _TOGETHER_SECONDS
        return abs(moment - first.last_seen) <= min(max(least, reach), most)

    def _quiet(self, node: NodeOverview) -> float:
        """The time that the station was off says nothing of its nodes."""
        return time.monotonic() - self._heard[node.id][1]

    def _is_late(self, node: NodeOverview) -> bool:
        if not (self._minutes or node.heartbeat.every or self._quiet(node) > _LEAST_LEARNT_SECONDS):
            return False
        is_late = self._quiet(node) > self._of(node).late
        return is_late and not was_dismissed(self._db, node.id, node.last_seen)

    def _of(self, node: NodeOverview) -> QuietLimits:
        if self._limits.get(node.id, (None,))[0] != node.last_seen:
            self._limits[node.id] = node.last_seen, quiet_limits_for(self._db, node, self._minutes)
        return self._limits[node.id][1]
