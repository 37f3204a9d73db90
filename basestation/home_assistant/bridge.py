"""Keeping Home Assistant's retained topics up to date."""

import contextlib
import json
import time
from collections.abc import Callable
from sqlite3 import Connection

from paho.mqtt.client import MQTTMessage

from basestation.home_assistant.discovery import device_of, state_of
from basestation.home_assistant.settings import HomeAssistantSettings
from basestation.kinds import latest_png
from basestation.kinds.node_summary import NodeSummary, summarise_nodes
from basestation.store.labels import SiteLabels
from basestation.store.nodes import station_id
from node.errors import SparsefieldError
from node.mqtt.link import BrokerSettings, Link

_EVERY_SECONDS = 5


class Bridge:
    def __init__(
        self,
        db: Connection,
        site: SiteLabels,
        settings: HomeAssistantSettings,
        station_broker: BrokerSettings,
    ) -> None:
        if settings.broker is None and station_broker.username:
            raise SparsefieldError(
                "the station's login reaches only its nodes' topics:"
                " give Home Assistant's broker and a login under [home_assistant.broker]"
            )
        broker = settings.broker or station_broker
        self._station = station_id(db)
        self._db, self._site, self._discovery = db, site, settings.discovery
        self._root = f"{broker.topic}/home-assistant/{self._station}"
        self._status = f"{self._root}/status"
        self._sent: dict[str, object] = {}
        self._due = 0.0
        birth = [(f"{settings.discovery}/status", 0)]
        self._link = Link(broker, f"home-{self._station}", birth, self._start_afresh, self._heard)
        self._link.client.will_set(self._status, "offline", qos=1, retain=True)
        self._link.start()

    def publish(self) -> None:
        """What has changed since it was last sent."""
        if not self._link.ready or time.monotonic() < self._due:
            return
        self._due, sent = time.monotonic() + _EVERY_SECONDS, self._sent
        self._send(sent, self._status, "online")
        for node in summarise_nodes(self._db, self._site):
            if node.picture or node.sensor:
                self._publish_node(sent, node)

    def close(self) -> None:
        # A broker sends the will only when the connection breaks.
        with contextlib.suppress(RuntimeError):
            self._link.client.publish(self._status, "offline", retain=True).wait_for_publish(1)
        self._link.close()

    def _publish_node(self, sent: dict[str, object], node: NodeSummary) -> None:
        # By number, since an id allows fewer characters than a node's name.
        identity, topic = f"sparsefield_{self._station}_{node.id}", f"{self._root}/{node.name}"
        device = device_of(node, identity, topic, self._status)
        self._send(sent, f"{self._discovery}/device/{identity}/config", json.dumps(device))
        self._send(sent, f"{topic}/state", json.dumps(state_of(node)))
        self._send(
            sent, f"{topic}/availability", "offline" if "silent" in node.alerts else "online"
        )
        newest = node.picture, node.sensor
        self._send(sent, f"{topic}/picture", newest, lambda: latest_png(self._db, node.id))

    def _send(
        self,
        sent: dict[str, object],
        topic: str,
        value: object,
        payload: Callable[[], bytes | None] | None = None,
    ) -> None:
        if sent.get(topic) != value:
            self._link.client.publish(topic, payload() if payload else str(value), retain=True)
            sent[topic] = value

    def _start_afresh(self) -> None:
        self._sent, self._due = {}, 0.0

    def _heard(self, message: MQTTMessage) -> None:
        if message.payload == b"online":
            self._start_afresh()
