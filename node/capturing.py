"""The thread that moves frames from a source into the spool."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from node.config import NodeConfig
from node.crop import Layout
from node.settings import Sensing
from node.source import Capture
from node.support.clock import DAY, Moment
from node.support.service import SparingLog
from node.transport.spool import Spool
from node.transport.spool_file import RepairedError, SpoolError

log = logging.getLogger(__name__)

T = TypeVar("T")

_FAILURES_LOGGED_IN_FULL = 100
_FAILURE_SHOWN_SECONDS = DAY


class Capturing(threading.Thread):
    """It is also the source's `Context`. `added` is set after each frame, and at the end."""

    def __init__(
        self,
        config: NodeConfig,
        spool: Spool,
        once: bool,
        stop: threading.Event,
        added: threading.Event,
        fit: Callable[[Sensing], Sensing] = lambda sensing: sensing,
        may_send_changes: Callable[[], bool] = lambda: False,
        control: Any = None,
        on_layout: Callable[[Layout], None] = lambda _: None,
    ) -> None:
        super().__init__(daemon=True)
        self.once, self.stop = once, stop
        self.node, self.state, self.epoch = config.node.id, config.node.state, spool.epoch
        self.is_confirmed = config.node.confirm and config.node.radio is None
        self.spool_bytes = int(config.node.spool_mb * 1e6)
        self.control, self._on_layout = control or config.make_control(once), on_layout
        self.finished = False
        self._fit, self._may_send_changes = fit, may_send_changes
        self.error: Exception | None = None
        self._last_failure: tuple[str | None, float] = None, 0.0
        self._config, self._spool, self._added = config, spool, added
        self._failures = 0
        self._sparing = SparingLog(log)

    def run(self) -> None:
        try:
            for capture in self._config.source.capture(self._config.source_settings, self):
                self._keep(capture)
                self._added.set()
        except Exception as error:
            self.error = error
        self.finished = True
        self._added.set()

    @property
    def last_failure(self) -> str | None:
        """Of the last day."""
        reason, when = self._last_failure
        return reason if time.monotonic() < when + _FAILURE_SHOWN_SECONDS else None

    def recall(self, key: str) -> bytes | None:
        return _past_repair(lambda: self._spool.recall(key))

    def remember(self, key: str, value: bytes) -> None:
        with contextlib.suppress(SpoolError):
            self._spool.remember(key, value)

    def sequence(self) -> int:
        return _past_repair(self._spool.counters).sequence

    def fit(self, sensing: Sensing) -> Sensing:
        return self._fit(sensing)

    def may_send_changes(self) -> bool:
        return self._may_send_changes()

    def measures_by(self, layout: Layout) -> None:
        _past_repair(lambda: self._on_layout(layout))

    def failed(self, reason: str, count: int = 1) -> None:
        self._last_failure = reason, time.monotonic()
        self._failures += 1
        if self._failures <= _FAILURES_LOGGED_IN_FULL:
            log.error("%s", reason)
        else:
            self._sparing.warn("failure", f"{reason} ({self._failures} failures so far)")
        with contextlib.suppress(SpoolError):
            self._spool.count_failures(count)

    def _keep(self, capture: Capture) -> None:
        moment = capture.moment or Moment.ago(capture.age)
        # With --once the input can wait, so nothing need be thinned out.
        while self.once and _past_repair(self._spool.is_full) and not self.stop.wait(0.05):
            pass
        while True:
            try:
                self._spool.add(
                    self._config.source.code,
                    capture.packets,
                    moment,
                    capture.remember,
                    capture.fingerprint,
                    capture.picture,
                )
                break
            except RepairedError:
                continue
            except SpoolError as error:
                self._last_failure = str(error), time.monotonic()
                self._sparing.warn("disk", f"{error}; capture waits until it can be written")
                if self.stop.wait(1):
                    return
        if not self.once:
            with contextlib.suppress(SpoolError):
                self._spool.thin()


def _past_repair(read: Callable[[], T]) -> T:
    try:
        return read()
    except RepairedError:
        return read()
