"""Looking over the nodes for each kind of trouble."""

import time
from sqlite3 import Connection

from basestation.alerts.faults import Faults
from basestation.alerts.new_frames import judges
from basestation.alerts.settings import AlertSettings
from basestation.alerts.silence import Silence
from basestation.store import judging
from basestation.store.alerts import Incidents, Tell, open_troubles
from basestation.store.overview import overview

_JUDGING_SECONDS = 0.2  # in one look, so that a crowd of cameras cannot starve the inbox
_OF_PICTURES = ("blocked", "moved", "fall")


class Watch:
    def __init__(self, db: Connection, settings: AlertSettings, tell: Tell) -> None:
        self._db, self._incidents = db, Incidents(db, tell)
        self._silence = Silence(db, self._incidents, settings.silent_minutes)
        self._faults = Faults(db, self._incidents)
        self._looked: dict[int, float] = {}

    def look(self) -> None:
        nodes = overview(self._db)
        self._silence.look(nodes)
        self._faults.look(nodes)
        deadline = time.monotonic() + _JUDGING_SECONDS
        # Those looked at longest ago come first, so each gets its turn.
        for node_id in sorted(judging.waiting(self._db), key=lambda id_: self._looked.get(id_, 0)):
            if (now := time.monotonic()) < deadline:
                self._looked[node_id] = now
                self._look_at_camera(node_id)

    def _look_at_camera(self, node_id: int) -> None:
        """After each new frame in turn, so that a backlog hides nothing."""
        for captured, judge in judges(self._db, node_id):
            entries = open_troubles(self._db, _OF_PICTURES).get(node_id, [])
            # One that a wrong clock has dated after this frame could never end.
            present = [entry.trouble for entry in entries if entry.trouble.since <= captured]
            self._incidents.settle(node_id, entries, judge.judge(present))
