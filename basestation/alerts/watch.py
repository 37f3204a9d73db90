"""Looking over the nodes for each kind of trouble."""

from sqlite3 import Connection

from basestation.alerts.cameras import Cameras
from basestation.alerts.faults import Faults
from basestation.alerts.settings import AlertSettings
from basestation.alerts.silence import Silence
from basestation.alerts.thresholds import Thresholds
from basestation.store.alerts import Incidents, Tell
from basestation.store.overview import overview


class Watch:
    def __init__(self, db: Connection, settings: AlertSettings, tell: Tell) -> None:
        self._db, self._incidents = db, Incidents(db, tell)
        self._silence = Silence(db, self._incidents, settings.silent_minutes)
        self._faults = Faults(db, self._incidents)
        self._thresholds = Thresholds(db, self._incidents)
        self._cameras = Cameras(db, self._incidents)

    def look(self) -> bool:
        """True while a backlog of pictures is left to judge."""
        nodes = [node for node in overview(self._db) if not node.retired]
        self._silence.look(nodes)
        self._faults.look(nodes)
        self._thresholds.look(nodes)
        return self._cameras.look()
