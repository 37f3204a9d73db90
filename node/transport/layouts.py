"""When a camera's crop, regions or rule changed, so that the station can date the change."""

import contextlib
import json
from collections.abc import Callable
from typing import Any

from node.crop.layout import DatedLayout
from node.transport.rosters import MORE_FRAMES
from node.transport.spool import Spool
from node.transport.spool_file import SpoolError

_NOTE = "layouts"
_MOST_KEPT = 20
_LEAST_TELLINGS = 3  # as a heartbeat may be lost


def note_layout(
    recall: Callable[[str], bytes | None],
    remember: Callable[[str, bytes], None],
    present: DatedLayout,
) -> None:
    """In the spool's notes, if it differs from the last."""
    tables, sketch = json.loads(recall(_NOTE) or "[]"), present.layout.sketch()
    if not tables or not sketch.to_table().items() <= tables[-1].items():
        used = [each for each in tables if each["sequence"] < present.sequence][-_MOST_KEPT:]
        note = json.dumps([*used, present._replace(layout=sketch).to_table()])
        with contextlib.suppress(SpoolError):  # A full disk must not keep frames from going.
            remember(_NOTE, note.encode())


class Layouts:
    """What heartbeats tell of them."""

    def __init__(self, spool: Spool) -> None:
        self._spool, self._tellings = spool, 0
        self._note: bytes | None = None

    def to_tell(self) -> tuple[dict[str, Any], ...]:
        """Those that the station may still need, oldest first."""
        note = self._spool.recall(_NOTE)
        self._note, self._tellings = note, self._tellings + 1 if note == self._note else 0
        if not (tables := json.loads(note or "[]")):
            return ()
        (first,) = self._spool.oldest(1) or [self._spool.counters().sequence]
        ends = [each["sequence"] for each in (*tables[1:], tables[-1])]
        needed = [each for each, end in zip(tables, ends, strict=True) if first < end + MORE_FRAMES]
        return tuple(needed or tables[-1:] * (self._tellings < _LEAST_TELLINGS))
