"""When a radio node is sent a downlink, and what is in it.

A class A device hears one only just after an uplink. So at most one is queued at a time, and it
says all that there is to say: a second would make the modem send an empty uplink to fetch it.
"""

import threading
import time
from collections.abc import Callable
from sqlite3 import Connection

from basestation.ingest.arrivals import Arrival, FrameShard
from basestation.ingest.lorawan.networks import NETWORKS
from basestation.ingest.lorawan.settings import LoRaWanSettings
from basestation.kinds.pictures.changes.shards import latest_frames
from basestation.kinds.pictures.orders import devices, table
from basestation.kinds.pictures.orders.answering import instruction_for
from basestation.kinds.pictures.orders.asking import downlink_bytes
from basestation.kinds.pictures.orders.devices import Device
from basestation.store.database import transaction
from basestation.store.frames import arrival_times
from basestation.store.nodes import find_node
from node.protocol.answers import Takes
from node.protocol.downlinks import DOWNLINK_PORT, UNUSABLE, Downlink
from node.protocol.replies import Standing
from node.support.clock import DAY

_ROUTINE_SHARE = 0.8
"""Of the allowance. The rest is kept for orders."""
_AGAIN_SECONDS = 1800
_REMEMBERED = 0.99
_MOST_LOST_AT_ONCE = 10  # More is an outage, which parity does not help with.
_FRAMES_COUNTED = 2000


class Downlinks:
    """Safe to share between threads. `publish` takes a topic and a message."""

    def __init__(
        self,
        settings: LoRaWanSettings,
        db: Connection,
        takes: Callable[[str], Takes],
        publish: Callable[[str, bytes], object],
    ) -> None:
        self._settings, self._db, self._takes, self._publish = settings, db, takes, publish
        self._network = f"{settings.url} {settings.uplinks}"
        self._lock = threading.Lock()

    def after(self, arrival: Arrival) -> None:
        """An uplink has been stored, and has fetched whatever was queued."""
        with self._lock:
            node_id = find_node(self._db, arrival.node)
            if node_id is None or not arrival.device or not table.standing_of(self._db, node_id):
                return
            with transaction(self._db):
                device = devices.device_of(self._db, node_id) or Device(node_id, self._network)
                device.network, (device.topic, device.identity) = self._network, arrival.device
                device.heard = _REMEMBERED * device.heard + 1
                device.lost = _REMEMBERED * device.lost + min(arrival.lost or 0, _MOST_LOST_AT_ONCE)
                device.carried = time.time() if device.is_queued else device.carried
                device.is_queued = False
                downlink = self._choose(arrival.node, device, arrival.content)
            self._send(device, downlink)

    def offer_new_orders(self) -> None:
        """So that they go with the very next uplink."""
        with self._lock:
            for name in table.nodes_with_open_orders(self._db):
                device = devices.device_of(self._db, find_node(self._db, name) or 0)
                if device and device.network == self._network and not device.is_queued:
                    instruction = instruction_for(self._db, device.node_id)
                    if instruction and instruction.order and instruction.order[0] != device.offered:
                        with transaction(self._db):
                            downlink = self._choose(name, device, None)
                        self._send(device, downlink)

    def _choose(self, name: str, device: Device, content: object) -> Downlink | None:
        """It is counted before it is sent, so that no crash can hide one."""
        db, node_id, now = self._db, device.node_id, time.time()
        standing, instruction = table.standing_of(db, node_id), instruction_for(db, node_id)
        assert standing and instruction
        frames = latest_frames(db, node_id, standing.epoch)
        used, daily = devices.downlinks_in_a_day(db, node_id, now), self._settings.downlinks
        asks = isinstance(content, Standing) and content.asks
        is_urgent = asks and bool(instruction.awaited)
        if order := instruction.order:
            # A standing without it shows that it was lost. Silence may show so too.
            is_lost = (
                isinstance(content, Standing) or not 0 <= now - device.carried < _AGAIN_SECONDS
            )
            is_urgent |= order.label != device.offered or (content is not None and is_lost)
        is_earned = isinstance(content, FrameShard) and self._earns(device, frames, now)
        is_routine = (asks or is_earned) and used < _ROUTINE_SHARE * daily
        downlink = None
        if standing.capacity.piece_bytes and used < daily and (is_urgent or is_routine):
            takes, loss = self._takes(name), device.lost / (device.lost + device.heard)
            whole = Downlink(
                standing.epoch, Takes.CHANGE_FRAMES in takes, loss, frames, instruction
            )
            downlink = _cut_to(whole, downlink_bytes(standing))
            device.is_queued, device.credit = True, max(-1, device.credit - 1)
            device.offered = order.label if order else device.offered
            devices.count_downlink(db, node_id, now)
        if content is not None or downlink:
            devices.save_device(db, device)
        return downlink

    def _earns(self, device: Device, frames: dict[int, int], now: float) -> bool:
        """Each frame that has come whole earns an equal part of the day's routine downlinks."""
        newest, lacks = next(iter(frames.items()), (None, None))
        if newest == device.last_frame or lacks not in (0, UNUSABLE):
            return False
        arrivals = arrival_times(self._db, device.node_id, _FRAMES_COUNTED)
        frames_a_day = max(1.0, sum(each > now - DAY for each in arrivals))
        if len(arrivals) > 1 and 0 < (heard_for := now - min(arrivals)) < DAY:
            frames_a_day = (len(arrivals) - 1) * DAY / heard_for  # Its first day is not over.
        earned = _ROUTINE_SHARE * self._settings.downlinks / frames_a_day
        device.last_frame, device.credit = newest, min(device.credit, 1) + earned
        return device.credit >= 1 or lacks == UNUSABLE

    def _send(self, device: Device, downlink: Downlink | None) -> None:
        if downlink:
            write = NETWORKS[self._settings.network].downlink
            self._publish(*write(device.topic, device.identity, DOWNLINK_PORT, downlink.to_bytes()))


def _cut_to(downlink: Downlink, limit: int) -> Downlink:
    """The oldest frames make way."""
    while downlink.frames and len(downlink.to_bytes()) > limit:
        downlink = downlink._replace(frames=dict(list(downlink.frames.items())[:-1]))
    return downlink
