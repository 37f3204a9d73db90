"""amqtt's broker, with a message's subscribers looked up rather than searched for."""

import asyncio
import collections
import contextlib
from typing import Any

from amqtt.broker import Broker
from amqtt.session import Session

from basestation.broker import mqtt5


class IndexedBroker(Broker):
    """amqtt tries each message against every filter, and each node has a filter of its own.

    This reaches into amqtt, so pyproject.toml holds it to one minor version.
    """

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__(settings)
        self._wildcards: set[str] = set()

    async def stream_connected(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, listener_name: str
    ) -> None:
        # amqtt leaves the socket open after a first packet that it cannot read.
        with contextlib.closing(writer):
            await self.external_connected(*mqtt5.adapt(reader, writer), listener_name)

    async def add_subscription(self, subscription: tuple[str, int], session: Session) -> int:
        if {"+", "#"} & set(subscription[0]):
            self._wildcards.add(subscription[0])
        return await super().add_subscription(subscription, session)

    async def _run_broadcast(self, running_tasks: collections.deque[Any]) -> None:
        message = await self._broadcast_queue.get()
        topic = message["topic"]
        # One copy for a client, however many of its filters match.
        takers: dict[str | None, tuple[Session, int]] = {}
        for wanted in [topic, *(each for each in self._wildcards if self._matches(topic, each))]:
            for session, qos in self._subscriptions.get(wanted, ()):
                if qos >= takers.get(session.client_id, (session, 0))[1]:
                    takers[session.client_id] = session, qos
        for session, qos in takers.values():
            handler = self._get_handler(session)
            if handler and session.transitions.state == "connected":
                delivery = handler.mqtt_publish(topic, message["data"], qos, retain=False)
                running_tasks.append(asyncio.ensure_future(delivery))

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        # amqtt calls this for a client that connects with the filters of all other clients too.
        takers = self._subscriptions.get(subscription[0], ()) if self._retained_messages else ()
        if any(taker.client_id == session.client_id for taker, _ in takers):
            await super()._publish_retained_messages_for_subscription(subscription, session)
