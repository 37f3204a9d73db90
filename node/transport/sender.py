"""Sending the spool to the station, and sending again whatever it does not confirm."""

import collections
import contextlib
import dataclasses
import logging
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from paho.mqtt.client import MQTTMessage

from node.errands.conversation import Conversation
from node.errands.desk import Desk
from node.errors import PacketError, SparsefieldError
from node.mqtt.link import BrokerSettings, Link
from node.protocol import topics
from node.protocol.answers import PROTOCOL, Confirmation, Greeting, Takes, read_answer
from node.protocol.heartbeat import Heartbeat
from node.protocol.orders import Instruction
from node.protocol.replies import write_reply
from node.settings import Sensing
from node.support.service import SparingLog
from node.transport.delivery import Delivery
from node.transport.flights import WINDOW
from node.transport.spool import Spool

log = logging.getLogger(__name__)

_SILENCE_WORTH_TELLING = 15.0


class MqttSender:
    """The spool's way out over MQTT.

    Frames that the station confirms go at QoS 0, since the spool already does what a broker's
    queue would. Without confirmations they go at QoS 1, and the broker's word is taken.
    """

    def __init__(
        self,
        spool: Spool,
        node: str,
        broker: BrokerSettings,
        confirm: bool,
        heartbeat: Callable[[], Heartbeat],
        heartbeat_seconds: float,
        longest_wait: float,
        desk: Desk | None = None,
    ) -> None:
        """`longest_wait` is how long frames may be held back for the station's greeting."""
        self.wake = threading.Event()
        self._heartbeat, self._heartbeat_seconds = heartbeat, heartbeat_seconds
        self._next_heartbeat = 0.0
        self._spool = spool
        self._node = node
        self._prefix = broker.topic
        self._confirm = confirm
        self._heard: collections.deque[MQTTMessage | None] = collections.deque(maxlen=1000)
        self._delivery = Delivery(spool, spool.path.parent, longest_wait)
        self._orders = Conversation(desk, time.monotonic()) if desk and confirm else None
        self._handed: dict[int, int] = {}
        self._taken: collections.deque[int] = collections.deque()
        self._quiet_since = time.monotonic()
        self._sparing = SparingLog(log)
        wanted = [(self._topic(topics.CONFIRM), 0), (topics.ready(self._prefix), 0)]
        client_id = f"{node}-{spool.epoch:x}"
        self.link = Link(broker, client_id, wanted, lambda: self._hear(None), self._hear)
        if not confirm:
            self.link.client.on_publish = self._broker_took
        self.link.start()

    def fit(self, sensing: Sensing) -> Sensing:
        return sensing

    def may_send_changes(self) -> bool:
        return self._confirm and self._delivery.station.may_take_changes

    def report_soon(self) -> None:
        self._next_heartbeat = 0.0

    def step(self, finished: bool) -> bool:
        if not self.link.is_alive():
            raise SparsefieldError("the network thread has ended")
        came_back = self._take_in()
        done = finished and self._spool.newest() is None and self._has_no_orders()
        if self.link.ready and (came_back or done or time.monotonic() >= self._next_heartbeat):
            self._send_heartbeat()
        if self.link.ready and self._confirm:
            self._send()
            self._reply()
        elif self.link.ready:
            self._hand_to_broker()
        return done

    def idle_seconds(self) -> float:
        return 0

    def close(self) -> None:
        self.link.close()

    def _publish(self, leaf: str, payload: bytes, qos: int = 0) -> int:
        """Returns the message's MQTT identifier."""
        return self.link.client.publish(self._topic(leaf), payload, qos).mid

    def _topic(self, leaf: str) -> str:
        return topics.of_node(self._prefix, self._node, leaf)

    def _hear(self, message: MQTTMessage | None) -> None:
        self._heard.append(message)
        self.wake.set()

    def _take_in(self) -> bool:
        """Returns whether the link or the station has just come back."""
        came_back = False
        while self._heard:
            message, now = self._heard.popleft(), time.monotonic()
            if message is None or message.topic == topics.ready(self._prefix):
                came_back, self._quiet_since = True, now
                self._delivery.begin(now)
                if self._orders:
                    self._orders.close()
                continue
            try:
                answer = read_answer(bytes(message.payload))
            except PacketError as error:
                self._sparing.warn("bad", f"ignored a message on {message.topic}: {error}")
                continue
            if isinstance(answer, Instruction):
                if self._orders:
                    with self._sparing_the_frames():
                        self._orders.take(answer, now)
                continue
            if self._orders and isinstance(answer, Greeting) and Takes.REPLIES in answer.takes:
                self._orders.open(now)
            if isinstance(answer, Confirmation):
                self._quiet_since = now
            self._delivery.take(answer, now)
        return came_back

    def _send_heartbeat(self) -> None:
        asking = dataclasses.replace(
            self._heartbeat(), protocol=PROTOCOL if self._confirm else None
        )
        self._publish(topics.HEARTBEAT, asking.to_bytes())
        self._next_heartbeat = time.monotonic() + self._heartbeat_seconds

    def _send(self) -> None:
        now = time.monotonic()
        if self._spool.newest() is None:
            self._quiet_since = now
        elif now - self._quiet_since > _SILENCE_WORTH_TELLING:
            where = self._topic(topics.FRAME)
            self._sparing.warn("quiet", f"no station confirms {where}; frames are kept")
        if self._delivery.station.should_ask_again(now):
            self._send_heartbeat()
        for envelope in self._delivery.due(now):
            self._publish(topics.FRAME, envelope.to_bytes())

    def _has_no_orders(self) -> bool:
        """A node that has nothing to send still asks a station that has given orders before."""
        if not (self._orders and self._delivery.station.took(Takes.REPLIES)):
            return True
        return self._orders.is_over(time.monotonic())

    def _reply(self) -> None:
        if self._orders:
            with self._sparing_the_frames():
                for reply in self._orders.due(time.monotonic(), self._spool.newest() is None):
                    self._publish(topics.HEARTBEAT, write_reply(reply))

    @contextlib.contextmanager
    def _sparing_the_frames(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._sparing.warn("orders", f"a station's command waits: {error}")

    def _hand_to_broker(self) -> None:
        # paho itself resends these after a reconnection.
        taken = {self._taken.popleft() for _ in range(len(self._taken))}
        done = [sequence for sequence, mid in self._handed.items() if mid in taken]
        for sequence in done:
            del self._handed[sequence]
        self._spool.remove(done)
        if done:
            self.wake.set()
        for sequence in self._spool.oldest(WINDOW):
            if sequence not in self._handed and (envelope := self._spool.envelope(sequence, False)):
                message = envelope.in_first_version().to_bytes()
                self._handed[sequence] = self._publish(topics.FRAME, message, qos=1)

    def _broker_took(self, _client: Any, _data: Any, mid: int, *_more: Any) -> None:
        self._taken.append(mid)
        self.wake.set()
