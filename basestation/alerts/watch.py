"""Looking over the nodes for each kind of trouble."""

import time
from sqlite3 import Connection

from basestation.alerts.faults import Faults
from basestation.alerts.new_frames import judges
from basestation.alerts.settings import AlertSettings
from basestation.alerts.silence import Silence
from basestation.kinds.pictures.table import newest_pictures
from basestation.store.alerts import Incidents, Tell, open_troubles
from basestation.store.overview import overview
from basestation.store.queue import solved_in_order
from node.protocol.envelope import PICTURE

_JUDGING_SECONDS = 0.2  # in one look, so that a crowd of cameras cannot starve the inbox
_OF_PICTURES = ("blocked", "moved", "fall")


class Watch:
    def __init__(self, db: Connection, settings: AlertSettings, tell: Tell) -> None:
        self._db, self._incidents = db, Incidents(db, tell)
        self._silence = Silence(db, self._incidents, settings.silent_minutes)
        self._faults = Faults(db, self._incidents)
        # What was there before is not judged again, even if it is being rebuilt.
        self._judged = newest_pictures(db)

    def look(self) -> None:
        nodes = overview(self._db)
        self._silence.look(nodes)
        self._faults.look(nodes)
        deadline, solved = time.monotonic() + _JUDGING_SECONDS, solved_in_order(self._db, PICTURE)
        # Those judged longest ago are first in the table, so each gets its turn.
        for node_id in [*(solved.keys() - self._judged.keys()), *self._judged]:
            is_due = solved.get(node_id, 0) > self._judged.get(node_id, 0)
            if is_due and time.monotonic() < deadline:
                self._look_at_camera(node_id, solved[node_id])

    def _look_at_camera(self, node_id: int, solved_to: float) -> None:
        """After each new frame in turn, so that a backlog hides nothing."""
        since, self._judged[node_id] = self._judged.pop(node_id, 0), solved_to
        for captured, judge in judges(self._db, node_id, since, solved_to):
            self._judged[node_id] = captured
            entries = open_troubles(self._db, _OF_PICTURES).get(node_id, [])
            self._incidents.settle(node_id, entries, judge.judge([e.trouble for e in entries]))
