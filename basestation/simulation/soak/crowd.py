"""Many connections to a broker from one thread."""

import selectors
import socket
from collections.abc import Callable, Sequence

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from node.errors import SparsefieldError
from node.protocol import topics
from node.protocol.answers import Confirmation, read_answer
from node.protocol.envelope import Receipt


class Crowd:
    """A client for each name, subscribed to its confirmations."""

    def __init__(self, port: int, names: Sequence[str]) -> None:
        self.confirmed: dict[str, set[Receipt]] = {name: set() for name in names}
        self._clients: dict[str, mqtt.Client] = {}
        self._selector = selectors.DefaultSelector()
        self._subscribed = 0
        for name in names:
            self._connect(port, name)
            if not self.run_until(lambda: self._subscribed == len(self._clients)):
                raise SparsefieldError(f"the broker did not take connection {len(self._clients)}")

    def send(self, name: str, payload: bytes, as_node: str | None = None) -> None:
        client = self._clients[name]
        topic = topics.of_node(topics.DEFAULT_PREFIX, as_node or name, topics.FRAME)
        failed = client.publish(topic, payload).rc
        while client.want_write() and not failed:
            failed = client.loop_write()
        if failed:
            raise SparsefieldError(f"the broker dropped the connection of {name}")

    def run_until(self, done: Callable[[], bool], quiet_seconds: float = 30) -> bool:
        """Returns False if nothing is heard for `quiet_seconds` first."""
        while not done():
            events = self._selector.select(quiet_seconds)
            if not events or any(
                key.data.loop_read() or key.data.loop_write() for key, _ in events
            ):
                return False
        return True

    def close(self) -> None:
        self._selector.close()
        for client in self._clients.values():
            client.disconnect()

    def _connect(self, port: int, name: str) -> None:
        def subscribe(*_: object) -> None:
            client.subscribe(wanted)

        def count(*_: object) -> None:
            self._subscribed += 1

        def note(_client: object, _data: object, message: mqtt.MQTTMessage) -> None:
            if isinstance(answer := read_answer(bytes(message.payload)), Confirmation):
                self.confirmed[name].update(answer.receipts)

        wanted = topics.of_node(topics.DEFAULT_PREFIX, name, topics.CONFIRM)
        client = self._clients[name] = mqtt.Client(CallbackAPIVersion.VERSION2, name)
        client.on_connect = subscribe
        client.on_subscribe = count
        client.on_message = note
        client.connect("127.0.0.1", port, keepalive=3600)
        connection = client.socket()
        assert isinstance(connection, socket.socket)
        self._selector.register(connection, selectors.EVENT_READ, client)
