"""Looking over the nodes for each kind of trouble."""

import time
from sqlite3 import Connection

from basestation.alerts.cameras import judge_new_frames
from basestation.alerts.faults import Faults
from basestation.alerts.settings import AlertSettings
from basestation.alerts.silence import Silence
from basestation.alerts.thresholds import Thresholds
from basestation.store import judging
from basestation.store.alerts import Incidents, Tell
from basestation.store.overview import overview

_JUDGING_SECONDS = 0.2  # in one look, so that a crowd of cameras cannot starve the inbox


class Watch:
    def __init__(self, db: Connection, settings: AlertSettings, tell: Tell) -> None:
        self._db, self._incidents = db, Incidents(db, tell)
        self._silence = Silence(db, self._incidents, settings.silent_minutes)
        self._faults = Faults(db, self._incidents)
        self._thresholds = Thresholds(db, self._incidents)
        self._looked: dict[int, float] = {}

    def look(self) -> None:
        nodes = [node for node in overview(self._db) if not node.retired]
        self._silence.look(nodes)
        self._faults.look(nodes)
        self._thresholds.look(nodes)
        deadline = time.monotonic() + _JUDGING_SECONDS
        # Those looked at longest ago come first, so each gets its turn.
        for node_id in sorted(judging.waiting(self._db), key=lambda id_: self._looked.get(id_, 0)):
            if (now := time.monotonic()) < deadline:
                self._looked[node_id] = now
                judge_new_frames(self._db, self._incidents, node_id)
