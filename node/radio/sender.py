"""The spool's way out over a radio."""

import contextlib
import functools
import logging
import random
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from node.errands.desk import Desk
from node.protocol.heartbeat import Heartbeat
from node.radio.allowance import Allowance
from node.radio.backlog import Backlog
from node.radio.base import NotSentError, Radio, RadioError
from node.radio.fitting import fit_sensing
from node.radio.ledger import Ledger
from node.radio.reporting import Note, Reporting
from node.radio.settings import RadioSettings
from node.radio.transmitter import Transmitter
from node.radio.way_back import Reply, WayBack
from node.settings import Sensing
from node.support.service import SparingLog
from node.transport.spool import Spool
from node.transport.spool_file import SpoolError

log = logging.getLogger(__name__)

_LONGEST_PAUSE = 300
_BURST_SECONDS = 300
_NOTICED_SECONDS = 5


class RadioSender:
    """With `keep_all`, as for `--once` with no limit, capture waits and no frame is left out."""

    def __init__(
        self,
        radio: Radio,
        settings: RadioSettings,
        state: Path,
        spool: Spool,
        heartbeat: Callable[[], Heartbeat],
        stop: threading.Event,
        keep_all: bool = False,
        desk: Desk | None = None,
    ) -> None:
        self.wake = threading.Event()
        self._radio, self._settings, self._stop, self._keep_all = radio, settings, stop, keep_all
        self._ledger = ledger = Ledger(state, settings.asleep)
        if ledger.damage:
            spool.report_damage(ledger.damage)
        daily = settings.band.allowance(settings.airtime)
        self._allowance = Allowance(ledger.entries.account, daily, settings.band.duty_cycle)
        self._transmitter = Transmitter(radio, settings, ledger, self._allowance)
        self._backlog = Backlog(spool, ledger, self._allowance, keep_all)
        self._reporting = Reporting(ledger.entries, daily, heartbeat)
        self._way_back = None
        if desk and radio.listens:
            self._way_back = WayBack(
                desk, self._backlog.sharding, ledger, self._allowance, spool.epoch
            )
        self._lock = threading.Lock()
        self._due = self._paused_until = self._told_until = 0.0
        self._last_uplink = -float("inf")
        self._asked = self._jittered = False
        self._faults = 0
        self._sparing = SparingLog(log)

    def fit(self, sensing: Sensing) -> Sensing:
        """Called on the capturing thread."""
        while self._keep_all and not self._is_clear() and not self._stop.wait(0.05):
            pass
        with self._lock:
            # Without the radio, the last known rate serves, and `step` tells of the fault.
            if not self._faults:
                with contextlib.suppress(RadioError):
                    self._ask()
            return fit_sensing(sensing, self._transmitter.picture_rate, self._allowance.daily)

    def may_send_changes(self) -> bool:
        return bool(self._way_back) and self._backlog.sharding.is_on()

    def report_soon(self) -> None:
        """Each step looks at the heartbeat anyway."""

    def step(self, finished: bool) -> bool:
        """Send at most one uplink. Returns whether capture has finished and nothing can follow."""
        with self._lock:
            self._backlog.take_in(self._transmitter.picture_rate)
            if self._ledger.now() >= self._paused_until:
                try:
                    self._act()
                except RadioError as error:
                    self._sparing.warn("radio", f"{error}; frames are kept")
                    self._faults += 1
                    wait = error.wait if isinstance(error, NotSentError) else 0
                    self._pause(max(wait, min(2 ** min(self._faults, 10) / 2, _LONGEST_PAUSE)))
            if not finished or self._backlog.next_frame(self._transmitter.rate):
                return False
            is_working = self._way_back and self._way_back.is_working()
            unsent = self._backlog.newest()
            # The last uplink may have raised the rate, so that a frame which waits now fits.
            may_fit = unsent is not None and not self._asked
            is_busy = is_working or may_fit or self._note(unsent) or self._reply()
            return bool(self._faults) or not is_busy

    def idle_seconds(self) -> float:
        """For so long nothing can be sent."""
        return max(self._due, self._paused_until) - self._ledger.now()

    def close(self) -> None:
        with self._lock:
            self._radio.close()
            self._ledger.save()

    def _is_clear(self) -> bool:
        with self._lock:
            self._backlog.take_in(self._transmitter.picture_rate)
            if not self._transmitter.joined or self._backlog.next_frame(self._transmitter.rate):
                return False
            # The heartbeat for a frame that does not fit may raise the rate.
            unsent = self._backlog.newest()
            return unsent is None or not self._note(unsent)

    def _ask(self) -> None:
        self._asked = False
        self._transmitter.ask()
        self._asked = True

    def _act(self) -> None:
        if not self._asked:
            self._ask()
        self._due, action = self._next()
        now = self._ledger.now()
        if action is None or now < self._due:
            self._jittered = False
            joined = self._transmitter.joined
            self._tell_of_wait("keep to the duty cycle and the allowance" if joined else "join")
        elif not self._jittered:
            # Cameras that one timer wakes would collide. Once apart, they stay apart.
            spread = self._settings.jitter / (1 if now > self._last_uplink + _BURST_SECONDS else 10)
            self._pause(random.uniform(0, spread))
            self._jittered, self._asked = True, False
            self._tell_of_wait("keep clear of other nodes (radio.jitter)")
        else:
            self._jittered = self._asked = False
            self._last_uplink = now
            action()
            self._hear()
            self._faults = 0
            self._ledger.save()
        if not self._asked and self.idle_seconds() <= 0:
            self.wake.set()

    def _tell_of_wait(self, purpose: str) -> None:
        """With `--once` and no limit, someone is watching, and silence looks like a hang."""
        now, seconds = self._ledger.now(), self.idle_seconds()
        if self._keep_all and seconds >= _NOTICED_SECONDS and now >= self._told_until:
            self._told_until = now + seconds - 1
            log.info("waiting %.0f s to %s", seconds, purpose)

    def _next(self) -> tuple[float, Callable[[], None] | None]:
        """What to do next, and from when the allowance permits it."""
        transmitter, now = self._transmitter, self._ledger.now()
        frame = self._backlog.next_frame(transmitter.rate)
        note = self._note(unsent=None if frame else self._backlog.newest())
        # A note goes first, or a board that is on for one uplink would never send it. But a
        # station may know a node only by its first picture.
        if note and frame and frame[0] > 0:
            frame = None
        reply = None if frame or note else self._reply()
        if not transmitter.joined and (frame or note or reply or self._keep_all):
            return transmitter.join_at(), transmitter.join
        if frame:
            sequence, airtime = frame
            send = functools.partial(self._send_packet, sequence)
        elif note:
            airtime = transmitter.rate.airtime(len(note.payload))
            send = functools.partial(self._send_note, note)
        elif reply:
            airtime = transmitter.rate.airtime(len(reply.payload))
            send = functools.partial(self._send_reply, reply)
        else:
            return now, None
        return self._allowance.free_at(now, airtime), send

    def _note(self, unsent: int | None) -> Note | None:
        now, rate = self._ledger.now(), self._transmitter.rate
        note = self._reporting.due(now, rate.payload, unsent)
        if note and unsent is not None:
            self._sparing.warn(
                "unfit",
                f"frame {unsent} waits: DR{self._transmitter.number} carries {rate.payload} bytes"
                f" an uplink, for {self._allowance.daily:g} s a day, and that is too little for it",
            )
        fits = note and rate.airtime(len(note.payload)) <= self._allowance.left(now)
        return note if fits else None

    def _send_packet(self, sequence: int) -> None:
        if uplink := self._backlog.next_uplink(sequence):
            airtime = self._transmitter.send(*uplink, overhead=False)
            self._backlog.sent(sequence)
            left = self._allowance.left(self._ledger.now())
            log.info(
                "frame %d: sent %d bytes in %.2f s; %.1f s of airtime are left",
                *(sequence, len(uplink[1]), airtime, left),
            )

    def _send_note(self, note: Note) -> None:
        airtime = self._transmitter.send(note.port, note.payload, overhead=True)
        self._reporting.sent(note, self._ledger.now(), airtime)

    def _reply(self) -> Reply | None:
        with _as_spool_fault():
            return self._way_back.due(self._transmitter.rate) if self._way_back else None

    def _send_reply(self, reply: Reply) -> None:
        self._transmitter.send(reply.port, reply.payload, overhead=True)
        with _as_spool_fault():
            reply.sent()

    def _hear(self) -> None:
        if self._way_back:
            with _as_spool_fault():
                for downlink in self._radio.received():
                    self._way_back.take(*downlink)

    def _pause(self, seconds: float) -> None:
        self._paused_until = self._ledger.now() + seconds


@contextlib.contextmanager
def _as_spool_fault() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SpoolError(str(error)) from None
