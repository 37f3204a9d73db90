"""Readings that have passed a limit which the user has set."""

import math
from sqlite3 import Connection

from basestation.kinds.capacitance.curves import read_curve
from basestation.kinds.pictures.crop.history import History
from basestation.kinds.pictures.crop.measurements import MEASUREMENTS
from basestation.store.alerts import Incidents, OpenTrouble, Trouble, open_troubles
from basestation.store.frames import horizon, time_going_back
from basestation.store.overview import NodeOverview
from basestation.store.thresholds import Threshold, list_thresholds

_READINGS = 3  # in a row, to fire or to clear
_CAMERA_FRAMES = 300  # among which usable ones are looked for

_OF_CROP = {each.key: each for each in MEASUREMENTS}
_OF_SENSOR = {"fraction_percent": 1, "water_percent": 2}  # places in a point of its curve

READINGS = {
    "pictures": {each.key: (each.title, each.unit) for each in MEASUREMENTS},
    "capacitance": {
        "water_percent": ("water content", "%"),
        "fraction_percent": ("phase fraction", "%"),
    },
    None: {"voltage": ("supply", " V")},
}
"""By the kind of node, or None for any: the title and unit of each reading."""
_TITLES = {key: each for of_kind in READINGS.values() for key, each in of_kind.items()}


class Thresholds:
    def __init__(self, db: Connection, incidents: Incidents) -> None:
        self._db, self._incidents = db, incidents
        self._seen: dict[int, object] = {}

    def look(self, nodes: list[NodeOverview]) -> None:
        limits, entries = list_thresholds(self._db), open_troubles(self._db, ["threshold"])
        for node in nodes:
            own = limits.get(node.id, [])
            state = (own, node.last_seen, node.frames, node.queued)
            if (own or node.id in entries) and self._seen.get(node.id) != state:
                self._look_at(node, own, entries.get(node.id, []))
                self._seen[node.id] = state

    def _look_at(
        self, node: NodeOverview, limits: list[Threshold], entries: list[OpenTrouble]
    ) -> None:
        by_subject = {entry.trouble.subject: entry for entry in entries}
        for limit in limits:
            entry, (where, latest) = by_subject.pop(str(limit.id), None), self._latest(node, limit)
            passed = [limit.is_passed_by(value) for _, value in latest]
            if entry and passed and not any(passed):
                self._incidents.clear([entry])
            elif not entry and passed and all(passed):
                title, unit = _TITLES[limit.reading]
                now = f"{latest[-1][1]:.3g}{unit}, {limit.side} {limit.value:g}{unit}"
                trouble = Trouble(
                    "threshold", f"{title}{where} is {now}", latest[0][0], str(limit.id)
                )
                self._incidents.fire({node.id: [trouble]})
        self._incidents.withdraw(list(by_subject.values()))

    def _latest(
        self, node: NodeOverview, limit: Threshold
    ) -> tuple[str, list[tuple[float, float]]]:
        """Where it is read, and the times and values to go by, or none if there are too few."""
        if limit.reading in _OF_CROP:
            where, found = self._of_camera(node.id, limit)
        elif limit.reading in _OF_SENSOR:
            where, found = "", self._of_sensor(node.id, _OF_SENSOR[limit.reading])
        else:
            volts = node.heartbeat.voltage
            return "", [] if volts is None else [(node.last_seen, volts)]
        return where, found[-_READINGS:] if len(found) >= _READINGS else []

    def _of_camera(self, node_id: int, limit: Threshold) -> tuple[str, list[tuple[float, float]]]:
        history, until = History(self._db, node_id), horizon(self._db, node_id)
        since = time_going_back(self._db, node_id, until, _CAMERA_FRAMES)
        for region, curve in history.latest_curves(since, until):
            if region.key == limit.region:
                usable = curve[curve["flags"] == 0]
                pairs = zip(usable["captured"], _OF_CROP[limit.reading].of(usable), strict=True)
                return region.in_words, [
                    (float(t), float(v)) for t, v in pairs if not math.isnan(v)
                ]
        return "", []

    def _of_sensor(self, node_id: int, place: int) -> list[tuple[float, float]]:
        found: list[tuple[float, float]] = []
        until = horizon(self._db, node_id)
        for _ in range(_READINGS):
            for point in read_curve(self._db, node_id, 0, until, points=1):
                until, value = point[0] - 1, point[place]
                found += [] if value is None else [(point[0], 100 * value)]
        return found[::-1]
