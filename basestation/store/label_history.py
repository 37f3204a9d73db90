"""Labels through time, so that a new season's leave the old rows alone."""

import bisect
import collections
import copy
import dataclasses
import json
import logging
import math
from collections.abc import Iterable, Mapping
from sqlite3 import Connection

from basestation.store.database import transaction
from basestation.store.frames import newest_capture
from basestation.store.labels import WHOLE_NODE, Labels, SiteLabels, save_labels, stored_labels
from basestation.store.nodes import find_node

log = logging.getLogger(__name__)

Changes = Mapping[str, Mapping[str, str | None]]
"""By region or `WHOLE_NODE`, and by label: its new value, or None to remove it."""


@dataclasses.dataclass
class LabelHistory:
    """Of one node."""

    starts: list[float] = dataclasses.field(default_factory=lambda: [-math.inf])
    periods: list[dict[str, Labels]] = dataclasses.field(default_factory=lambda: [{}])
    """From each start on: the labels of each region, and of `WHOLE_NODE`."""

    def period_at(self, time: float) -> dict[str, Labels]:
        return self.periods[bisect.bisect_right(self.starts, time) - 1]

    def start_at(self, time: float) -> float:
        return self.starts[bisect.bisect_right(self.starts, time) - 1]

    def of(self, region: str = WHOLE_NODE, time: float = math.inf) -> Labels:
        period = self.period_at(time)
        return period.get(WHOLE_NODE, {}) | period.get(region, {})

    def change(self, changes: Changes, since: float | None = None) -> None:
        """From `since` on, or else from the start of the latest period."""
        start = self.starts[-1] if since is None else since if since > 0 else -math.inf
        first = bisect.bisect_left(self.starts, start)
        if start not in self.starts:
            self.periods.insert(first, copy.deepcopy(self.period_at(start)))
            self.starts.insert(first, start)
        for period in self.periods[first:]:
            for region, values in changes.items():
                merged = {**period.pop(region, {}), **values}
                if kept := {name: value for name, value in merged.items() if value is not None}:
                    period[region] = kept
        for place in reversed(range(1, len(self.starts))):
            if self.periods[place] == self.periods[place - 1]:
                del self.starts[place], self.periods[place]

    def would_replace(self, changes: Changes) -> bool:
        return any(
            self.of(region).get(name, value) != value
            for region, values in changes.items()
            for name, value in values.items()
        )


def label_histories(db: Connection, site: SiteLabels | None = None) -> dict[str, LabelHistory]:
    """By node, with an empty one for any other.

    Where `site` differs from what the station last ran with, it holds in the latest period.
    """
    histories: dict[str, LabelHistory] = collections.defaultdict(LabelHistory)
    for node, since, text in db.execute("SELECT * FROM labels ORDER BY node, since"):
        histories[node].starts.append(since)
        histories[node].periods.append(json.loads(text))
    for history in histories.values():
        del history.starts[1], history.periods[0]
    for node, changes in _differences(stored_labels(db), site).items() if site else ():
        histories[node].change(changes)
    return histories


def label_names(histories: Iterable[LabelHistory]) -> list[str]:
    """Those of nodes come before those of regions."""
    tables = [
        each for history in histories for period in history.periods for each in period.items()
    ]
    tables.sort(key=lambda each: each[0] != WHOLE_NODE)
    return list(dict.fromkeys(name for _, labels in tables for name in labels))


def change_labels(db: Connection, changes: Mapping[str, Changes], since: float | None) -> None:
    """`changes` are by node."""
    with transaction(db):
        histories = label_histories(db)
        for node, own in changes.items():
            histories[node].change(own, since)
            _save(db, node, histories[node])


def take_up_settings(db: Connection, site: SiteLabels) -> None:
    """A new label holds for the frames so far. One that replaces another holds from now on."""
    with transaction(db):
        histories = label_histories(db)
        for node, changes in _differences(stored_labels(db), site).items():
            node_id, history, since = find_node(db, node), histories[node], None
            newest = node_id and newest_capture(db, node_id)
            if newest and newest >= history.starts[-1] and history.would_replace(changes):
                since = newest + 0.001
                log.warning(
                    "%s: its changed labels hold from its next frame on."
                    " To correct the earlier ones too, edit them on the page",
                    node,
                )
            history.change(changes, since)
            _save(db, node, history)
        save_labels(db, site)


def _differences(old: SiteLabels, new: SiteLabels) -> dict[str, Changes]:
    found: dict[str, Changes] = {}
    for node in old.labels | new.labels:
        before, after = old.by_region(node), new.by_region(node)
        if before != after:
            found[node] = {
                region: _changed(before.get(region, {}), after.get(region, {}))
                for region in before | after
            }
    return found


def _changed(old: Labels, new: Labels) -> dict[str, str | None]:
    return {name: new.get(name) for name in old | new if old.get(name) != new.get(name)}


def _save(db: Connection, node: str, history: LabelHistory) -> None:
    db.execute("DELETE FROM labels WHERE node = ?", (node,))
    rows = zip(history.starts, map(json.dumps, history.periods), strict=True)
    db.executemany("INSERT INTO labels VALUES (?, ?, ?)", [(node, *row) for row in rows])
