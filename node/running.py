"""A running node: capture on one thread, and sending on another."""

import contextlib
import dataclasses
import importlib.metadata
import logging
import math
import threading
import time
from collections.abc import Callable
from typing import Protocol

from node.capturing import Capturing
from node.config import NodeConfig
from node.crop.layout import DatedLayout, Layout
from node.errands.desk import Desk
from node.errors import SparsefieldError
from node.protocol.heartbeat import Heartbeat
from node.settings import Sensing
from node.support.service import SparingLog, hold_folder, tell_systemd
from node.transport.layouts import Layouts, note_layout
from node.transport.rosters import Rosters
from node.transport.self_report import take_heartbeat
from node.transport.sender import MqttSender
from node.transport.spool import Spool
from node.transport.spool_file import RepairedError, SpoolError

log = logging.getLogger(__name__)


class Sender(Protocol):
    """The spool's way out. Call `step` whenever `wake` is set, and a few times a second."""

    wake: threading.Event

    def fit(self, sensing: Sensing) -> Sensing: ...

    def may_send_changes(self) -> bool:
        """Whether a frame that is taken now may go as a change frame."""

    def report_soon(self) -> None:
        """The heartbeat has news. Called on the capturing thread."""

    def step(self, finished: bool) -> bool:
        """Returns whether capture has `finished` and all that can be sent has been."""

    def idle_seconds(self) -> float:
        """How long it is sure to send nothing."""

    def close(self) -> None: ...


def run_node(
    config: NodeConfig, once: bool, stop: threading.Event, wait: float | None = None
) -> bool:
    """Returns when `stop` is set, or when the source has ended and the spool is empty.

    With `wait`, the link gets only so many seconds more. False means that frames are left.
    """
    settings, version = config.node, importlib.metadata.version("sparsefield")

    rosters: Rosters

    def heartbeat() -> Heartbeat:
        return dataclasses.replace(
            take_heartbeat(spool, version, capturing.last_failure, settings.voltage_file),
            every=None if once else settings.heartbeat_seconds,
            regions=rosters.present or None,
            earlier_regions=rosters.earlier() or None,
            layouts=layouts.to_tell() or None,
        )

    def adopt(layout: Layout) -> None:
        nonlocal rosters
        rosters = Rosters(spool, tuple(layout.regions))
        first = DatedLayout(spool.epoch, spool.counters().sequence, layout)
        note_layout(spool.recall, spool.remember, first)
        sender.report_soon()

    with contextlib.ExitStack() as parts:
        parts.enter_context(hold_folder(settings.state, "node"))
        spool = Spool(settings.state, int(settings.spool_mb * 1e6))
        parts.callback(spool.close)
        control = config.make_control(once)
        desk = Desk(settings.state, spool.epoch, control) if control else None
        sender = _sender(config, spool, desk, heartbeat, stop, once, wait)
        parts.callback(sender.close)
        layouts = Layouts(spool)
        rosters = Rosters(spool, tuple(control.settings.regions) if control else ())
        if desk:
            adopt(control.first_layout)
            desk.start(stop, sender.wake.set)
        link = sender.wake, sender.fit, sender.may_send_changes
        capturing = Capturing(config, spool, once, stop, *link, control, adopt)
        capturing.start()
        tell_systemd("READY=1")
        _pump(spool, sender, capturing, math.inf if wait is None else wait)
        finished, interrupted = capturing.finished, stop.is_set()
        stop.set()
        tell_systemd("STOPPING=1")
        capturing.join(3)
        if wait is not None:
            spool.thin()
        left = len(spool)
    if capturing.error:
        raise capturing.error
    waiting = f"{left} frames wait in {settings.state}" if left else "no frame waits"
    if once and spool.loss:
        hint = "`sparsefield import` restores a camera's frames from its originals"
        raise SparsefieldError(f"{spool.loss}; {waiting}. {hint}")
    if not once or (finished and not left):
        log.info("done; %s", waiting)
        return True
    if interrupted or wait is None:
        why = "stopped early" if interrupted else "the radio cannot carry them at its data rate"
        raise SparsefieldError(f"{why}; {waiting}")
    log.warning("not all was sent within --wait %g; %s for the next run", wait, waiting)
    return False


def _sender(
    config: NodeConfig,
    spool: Spool,
    desk: Desk | None,
    heartbeat: Callable[[], Heartbeat],
    stop: threading.Event,
    once: bool,
    wait: float | None,
) -> Sender:
    node = config.node
    if node.radio is None:
        timing = node.heartbeat_seconds, math.inf if wait is None else wait / 2
        return MqttSender(spool, node.id, node.broker, node.confirm, heartbeat, *timing, desk)

    from node.radio.command import CommandRadio
    from node.radio.rak3172 import Rak3172
    from node.radio.sender import RadioSender

    settings = node.radio
    if wait is not None:
        settings = dataclasses.replace(settings, jitter=min(settings.jitter, wait / 2))
    radio = Rak3172(settings, stop) if settings.modem else CommandRadio(settings)
    keep_all = once and wait is None
    return RadioSender(radio, settings, node.state, spool, heartbeat, stop, keep_all, desk)


def _pump(spool: Spool, sender: Sender, capturing: Capturing, wait: float) -> None:
    sparing = SparingLog(log)
    next_watchdog, deadline = 0.0, math.inf
    while not capturing.stop.is_set():
        sender.wake.wait(0.5)
        sender.wake.clear()
        now = time.monotonic()
        if now >= next_watchdog:
            tell_systemd("WATCHDOG=1")
            next_watchdog = now + 1
        try:
            done = sender.step(finished := capturing.finished)
            # A full spool holds capture up, so it is the link that is waited for then too.
            if finished or (wait < math.inf and spool.is_full()):
                deadline = min(deadline, now + wait)
        except RepairedError:
            done = False
        except SpoolError as error:
            sparing.warn("disk", str(error))
            capturing.stop.wait(1)
            done, deadline = False, min(deadline, now + wait)
        # A live source that has failed ends the node at once, so that it can be restarted.
        if done or (capturing.error and not capturing.once):
            return
        if time.monotonic() + max(0, sender.idle_seconds()) > deadline:
            return
