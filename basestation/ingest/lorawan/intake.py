"""A network server's uplinks, taken from its MQTT broker into the inbox."""

import dataclasses
import functools
import logging
import sqlite3
import time
import zlib
from collections.abc import Callable, Sequence
from sqlite3 import Connection

from paho.mqtt.client import MQTTMessage

from basestation.ingest.arrivals import Arrival, Unreadable
from basestation.ingest.inbox import Inbox
from basestation.ingest.lorawan.contents import Contents, read_uplink
from basestation.ingest.lorawan.downlinks import Downlinks
from basestation.ingest.lorawan.networks import NETWORKS, Uplink
from basestation.ingest.lorawan.settings import LoRaWanSettings
from basestation.ingest.mqtt import offer
from basestation.support.vitals import Vitals
from node.errors import PacketError
from node.mqtt.link import Link
from node.protocol.answers import Takes
from node.protocol.envelope import Envelope
from node.protocol.replies import Standing
from node.protocol.topics import is_name
from node.support.service import SparingLog

log = logging.getLogger(__name__)

_DEVICES_TRACKED = 100_000


class LoRaWanIntake:
    def __init__(
        self,
        settings: LoRaWanSettings,
        station_id: str,
        inbox: Inbox,
        vitals: Vitals,
        db: Connection,
        takes: Callable[[str], Takes],
    ) -> None:
        """`db` is for downlinks, and `takes` gives what the node of that name may send."""
        self._settings, self._network = settings, NETWORKS[settings.network]
        self._inbox, self._vitals = inbox, vitals
        self._sparing = SparingLog(log)
        self._counters: dict[str, tuple[str, int]] = {}
        # The broker's session goes by this. Every broker takes 23 letters and digits.
        client_id = f"sf{station_id}{zlib.crc32(settings.uplinks.encode()) % 16**5:05x}"
        qos = int(self._network.queues)
        wanted = [(settings.uplinks, qos)]
        self.link = Link(
            settings, client_id, wanted, lambda: None, self._take, self._network.queues
        )
        # A broker keeps no QoS 0 message for a network server that is restarting.
        publish = functools.partial(self.link.client.publish, qos=qos)
        self.downlinks = Downlinks(settings, db, takes, publish)

    def _take(self, message: MQTTMessage) -> None:
        if arrival := self._arrival(message):
            offer(self._inbox, self.link, dataclasses.replace(arrival, token=message))
        else:
            self._vitals.count("passed_over")
            self.link.acknowledgements.give(message)

    def _arrival(self, message: MQTTMessage) -> Arrival | None:
        data, now = bytes(message.payload), time.time()
        try:
            uplink = self._network.read(data)
        except PacketError as error:
            content = Unreadable(f"on {message.topic[:200]!a}: {error}", data)
            return Arrival(self._settings.network, content, now, len(data), self._settle)
        listed = self._settings.node_name(uplink.ids)
        name, lost = listed or uplink.ids[0], self._count_lost(uplink)
        if not is_name(name):
            return None
        try:
            contents = read_uplink(uplink, now)
        except PacketError as error:
            unreadable = Unreadable(f"port {uplink.port}: {error}", uplink.payload)
            contents = Contents(unreadable) if listed else None
        if contents and isinstance(contents.content, Standing) and not self._settings.downlinks:
            return None
        return contents and Arrival(
            name,
            contents.content,
            now,
            len(uplink.payload),
            self._settle,
            wait_seconds=contents.wait_seconds,
            airtime=uplink.airtime,
            lost=lost,
            locate=contents.locate,
            device=(message.topic, uplink.ids[0]),
            known_only=not (listed or (contents.locate and isinstance(contents.content, Envelope))),
        )

    def _count_lost(self, uplink: Uplink) -> int:
        """By the network's counter: gaps in the frames may be ones that the node left out."""
        if len(self._counters) > _DEVICES_TRACKED:
            self._counters.clear()
        session, last = self._counters.get(uplink.ids[0], (None, 0))
        if session != uplink.session:
            last = uplink.counter
        self._counters[uplink.ids[0]] = uplink.session, max(last, uplink.counter)
        return max(0, uplink.counter - last - 1)

    def _settle(self, arrivals: Sequence[Arrival]) -> None:
        for arrival in arrivals:
            self.link.acknowledgements.give(arrival.token)
        # After a restart, only the last of a device's queued uplinks is worth an answer.
        for arrival in {each.node: each for each in arrivals}.values():
            try:
                self.downlinks.after(arrival)
            except sqlite3.OperationalError as error:
                self._sparing.warn("downlink", f"no downlink goes to {arrival.node}: {error}")
