"""Acknowledging QoS 1 messages once they are dealt with, as MQTT 3.1.1 asks."""

import contextlib
import dataclasses
import socket
import threading
from typing import Literal

from paho.mqtt.client import Client, MQTTMessage


@dataclasses.dataclass
class _Owed:
    message: MQTTMessage
    answer: Literal["give", "withhold"] | None = None


class Acknowledgements:
    """They go in the order in which the messages came, and on the same connection."""

    def __init__(self, client: Client) -> None:
        self._client = client
        client.on_unsubscribe = lambda *_: hang_up(client)
        self._owed: dict[int, _Owed] = {}
        self._lock = threading.RLock()

    def expect(self, message: MQTTMessage) -> None:
        with self._lock:
            self._owed[id(message)] = _Owed(message)

    def give(self, message: MQTTMessage) -> None:
        self._answer(message, "give")

    def withhold(self, message: MQTTMessage) -> None:
        """Have the broker send it again, once all before it are dealt with."""
        self._answer(message, "withhold")

    def forget(self) -> None:
        """On the next connection a message's number may stand for another."""
        with self._lock:
            self._owed.clear()

    def _answer(self, message: MQTTMessage, answer: Literal["give", "withhold"]) -> None:
        with self._lock:
            if id(message) not in self._owed:
                return
            self._owed[id(message)].answer = answer
            while self._owed and (first := next(iter(self._owed.values()))).answer == "give":
                del self._owed[id(first.message)]
                self._client.ack(first.message.mid, first.message.qos)
            # A broker sends a message again only on a new connection. The round trip before
            # hanging up lets the acknowledgements that are queued reach it.
            if self._owed and first.answer == "withhold":
                self._client.unsubscribe("sparsefield/none")


def hang_up(client: Client) -> None:
    """paho then connects again. Its own `reconnect` is not safe beside its network thread."""
    if isinstance(line := client.socket(), socket.socket):
        with contextlib.suppress(OSError):
            socket.socket.shutdown(line, socket.SHUT_RD)
