"""The station's end of the MQTT protocol in docs/protocol.md."""

import collections
import time
from collections.abc import Callable, Sequence
from sqlite3 import Connection

from paho.mqtt.client import MQTTMessage

from basestation.ingest.arrivals import Arrival, Unreadable
from basestation.ingest.dispatch import Dispatch
from basestation.ingest.inbox import Inbox
from node.errors import PacketError
from node.mqtt.link import BrokerSettings, Link
from node.protocol import topics
from node.protocol.answers import (
    PROTOCOL,
    Answer,
    Confirmation,
    Greeting,
    Lacking,
    Takes,
    write_instruction,
)
from node.protocol.envelope import Envelope
from node.protocol.heartbeat import Heartbeat
from node.protocol.replies import Reply, Standing, read_reply


class MqttIntake:
    def __init__(
        self,
        broker: BrokerSettings,
        station_id: str,
        inbox: Inbox,
        durable: bool,
        takes: Callable[[str], Takes],
        db: Connection,
    ) -> None:
        """With `durable`, the broker keeps QoS 1 messages until they are on the station's disk.

        `takes` gives what the node of that name may send. Orders are read from `db`.
        """
        self._prefix = broker.topic
        self._inbox, self._takes = inbox, takes
        self.dispatch = Dispatch(db, lambda node, each: self._say(node, write_instruction(each)))
        wanted = [
            (topics.of_node(self._prefix, "+", topics.FRAME), int(durable)),
            (topics.of_node(self._prefix, "+", topics.HEARTBEAT), 0),
        ]
        client_id = f"station-{station_id}"
        self.link = Link(broker, client_id, wanted, self._announce, self._take, durable)
        inbox.on_recovery.append(self._announce)

    def _announce(self) -> None:
        self.link.client.publish(topics.ready(self._prefix), b"")

    def _take(self, message: MQTTMessage) -> None:
        prefix, node, leaf = ["", "", *message.topic.rsplit("/", 2)][-3:]
        if prefix != self._prefix:
            # A kept session may still be subscribed to the topic of an earlier configuration.
            self.link.acknowledgements.give(message)
            return
        content = _read(node, leaf, bytes(message.payload))
        # At once and not from the inbox, so that a node never takes a busy station for an old one.
        if isinstance(content, Heartbeat) and (content.protocol or 0) >= PROTOCOL:
            takes = Takes.EXTENDED_ENVELOPES | Takes.REPLIES | self._takes(node)
            self._answer(node, Greeting(takes))
        name = node if topics.is_name(node) else ascii(node[:64])
        arrival = Arrival(
            name, content, time.time(), len(message.payload), self._settle, message, self._refuse
        )
        offer(self._inbox, self.link, arrival)

    def _settle(self, arrivals: Sequence[Arrival]) -> None:
        receipts = collections.defaultdict(list)
        for arrival in arrivals:
            self.link.acknowledgements.give(arrival.token)
            if isinstance(arrival.content, Envelope) and arrival.content.confirm:
                receipts[arrival.node].append(arrival.content.receipt)
        for node in receipts:
            self._answer(node, Confirmation(receipts[node]))
        for node in {each.node for each in arrivals if isinstance(each.content, Standing)}:
            self.dispatch.answer(node)

    def _refuse(self, arrival: Arrival) -> None:
        assert isinstance(arrival.content, Envelope)
        self.link.acknowledgements.give(arrival.token)
        self._answer(arrival.node, Lacking([arrival.content.receipt]))

    def _answer(self, node: str, answer: Answer) -> None:
        self._say(node, answer.to_bytes())

    def _say(self, node: str, message: bytes) -> None:
        self.link.client.publish(topics.of_node(self._prefix, node, topics.CONFIRM), message)


def offer(inbox: Inbox, link: Link, arrival: Arrival) -> None:
    """If it is put off and its node will not send it again, the broker is asked to."""
    if inbox.offer(arrival):
        return
    if arrival.is_one_way:
        link.acknowledgements.withhold(arrival.token)
    else:
        link.acknowledgements.give(arrival.token)


def _read(node: str, leaf: str, payload: bytes) -> Envelope | Heartbeat | Reply | Unreadable:
    if not topics.is_name(node):
        return Unreadable("its topic holds no valid node name", payload)
    try:
        if leaf == topics.FRAME:
            return Envelope.from_bytes(payload)
        return read_reply(payload) or Heartbeat.from_bytes(payload)
    except PacketError as error:
        return Unreadable(str(error), payload)
