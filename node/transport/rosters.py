"""The regions that a node has had, since frames may wait while they are changed."""

import contextlib
import json
from collections.abc import Sequence

from node.transport.spool import Spool
from node.transport.spool_file import SpoolError

_NOTE = "rosters"
MORE_FRAMES = 100  # for which names are still told, in case a heartbeat was lost

Names = tuple[str, ...]


class Rosters:
    def __init__(self, spool: Spool, names: Sequence[str]) -> None:
        """From now on, frames are measured in the regions called `names`."""
        self._spool, self.present = spool, tuple(names)
        stored = json.loads(spool.recall(_NOTE) or "[]")
        self._ends: dict[Names, int] = {tuple(each): end for each, end in stored if end is not None}
        """The first frame that no longer has them."""
        last = next((tuple(each) for each, end in stored if end is None), ())
        if last != self.present:
            self._ends |= {last: spool.counters().sequence}
            self._ends = {each: self._ends[each] for each in self.earlier()}
            note = json.dumps([*self._ends.items(), (self.present, None)])
            with contextlib.suppress(SpoolError):  # A full disk must not keep frames from going.
                spool.remember(_NOTE, note.encode())

    def earlier(self) -> tuple[Names, ...]:
        """Those that the station may still need, oldest first."""
        if not self._ends:
            return ()
        (first,) = self._spool.oldest(1) or [self._spool.counters().sequence]
        wanted = [each for each, end in self._ends.items() if first < end + MORE_FRAMES]
        return tuple(each for each in wanted if each not in ((), self.present))
