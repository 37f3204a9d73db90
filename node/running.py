"""A running node: capture on one thread, the uplink on another."""

import contextlib
import dataclasses
import importlib.metadata
import logging
import threading
import time

from node.capturing import Capturing
from node.config import NodeConfig
from node.errors import SparsefieldError
from node.service import SparingLog, hold_folder, tell_systemd
from node.transport import topics
from node.transport.heartbeat import take_heartbeat
from node.transport.spool import Spool, SpoolError
from node.transport.uplink import Uplink

log = logging.getLogger(__name__)


def run_node(config: NodeConfig, once: bool, stop: threading.Event) -> None:
    """Returns when `stop` is set, or when the source has ended and the spool is empty."""
    settings = config.node
    with (
        hold_folder(settings.state, "node"),
        contextlib.closing(Spool(settings.state, int(settings.spool_mb * 1e6))) as spool,
    ):
        uplink = Uplink(spool, settings.id, settings.broker, settings.confirm)
        capturing = Capturing(config, spool, once, stop, uplink.wake)
        uplink.link.start()
        capturing.start()
        tell_systemd("READY=1")
        with contextlib.closing(uplink.link):
            _pump(config, spool, uplink, capturing)
            finished = capturing.finished
            stop.set()
            tell_systemd("STOPPING=1")
            capturing.join(3)
        left = len(spool)
    if capturing.error:
        raise capturing.error
    if once and (left or not finished):
        raise SparsefieldError(f"stopped early; {left} frames wait in {settings.state}")
    log.info("done; %s", f"{left} frames wait in {settings.state}" if left else "no frame waits")


def _pump(config: NodeConfig, spool: Spool, uplink: Uplink, capturing: Capturing) -> None:
    version = importlib.metadata.version("sparsefield")
    sparing = SparingLog(log)
    next_heartbeat = next_watchdog = 0.0
    while not capturing.stop.is_set():
        uplink.wake.wait(0.5)
        uplink.wake.clear()
        if not uplink.link.is_alive():
            raise SparsefieldError("the network thread has ended")
        now = time.monotonic()
        if now >= next_watchdog:
            tell_systemd("WATCHDOG=1")
            next_watchdog = now + 1
        try:
            came_back = uplink.step()
            done = capturing.finished and spool.newest() is None
            if uplink.link.ready and (came_back or done or now >= next_heartbeat):
                heartbeat = take_heartbeat(
                    spool, version, capturing.last_failure, config.node.voltage_file
                )
                heartbeat = dataclasses.replace(
                    heartbeat,
                    every=None if capturing.once else config.node.heartbeat_seconds,
                    regions=tuple(getattr(config.source_settings, "regions", ())) or None,
                )
                uplink.publish(topics.HEARTBEAT, heartbeat.to_bytes())
                next_heartbeat = now + config.node.heartbeat_seconds
        except SpoolError as error:
            sparing.warn("disk", str(error))
            capturing.stop.wait(1)
            continue
        # A live source that has failed ends the node at once, so that it can be restarted.
        if done or (capturing.error and not capturing.once):
            return
