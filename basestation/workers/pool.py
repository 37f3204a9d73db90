"""The station's workers."""

import threading

from basestation.config import Config
from basestation.support.vitals import Vitals
from basestation.workers.rota import Rota
from basestation.workers.supervisor import Supervisor


class Pool:
    def __init__(self, config: Config, vitals: Vitals, size: int) -> None:
        self.rota = Rota()
        self._stop = threading.Event()
        self.threads = [
            Supervisor(f"worker {number + 1}", config, self.rota, vitals, self._stop)
            for number in range(size)
        ]
        for thread in self.threads:
            thread.start()

    def close(self) -> None:
        """Frames that were being solved stay queued."""
        self._stop.set()
        for thread in self.threads:
            thread.join(10)
