"""When a camera's crop, regions or rule changed, so that the station can date the change."""

import contextlib
import json
from typing import Any

from node.crop.layout import DatedLayout, Layout
from node.transport.rosters import MORE_FRAMES
from node.transport.spool import Spool, SpoolError

_NOTE = "layouts"
_MOST_KEPT = 20


class Layouts:
    def __init__(self, spool: Spool, layout: Layout) -> None:
        """From now on, frames are measured by `layout`."""
        self._spool, self._started = spool, spool.counters().sequence
        self._tables: list[dict[str, Any]] = json.loads(spool.recall(_NOTE) or "[]")
        present = DatedLayout(spool.epoch, self._started, layout.sketch())
        if not self._tables or not present.layout.to_table().items() <= self._tables[-1].items():
            used = [each for each in self._tables if each["sequence"] < self._started]
            self._tables = [*used[-_MOST_KEPT:], present.to_table()]
            with contextlib.suppress(SpoolError):  # A full disk must not keep frames from going.
                spool.remember(_NOTE, json.dumps(self._tables).encode())

    def to_tell(self) -> tuple[dict[str, Any], ...]:
        """Those that the station may still need, oldest first."""
        (first,) = self._spool.oldest(1) or [self._spool.counters().sequence]
        ends = [*(each["sequence"] for each in self._tables[1:]), self._started]
        dated = zip(self._tables, ends, strict=True)
        return tuple(each for each, end in dated if first < end + MORE_FRAMES)
