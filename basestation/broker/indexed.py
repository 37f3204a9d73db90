"""amqtt's broker, with a message's subscribers looked up rather than searched for."""

import asyncio
import collections
from typing import Any

from amqtt.broker import Broker
from amqtt.session import Session


class IndexedBroker(Broker):
    """amqtt tries each message against every filter, and each node has a filter of its own.

    This reaches into amqtt, so pyproject.toml holds it to one minor version.
    """

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__(settings)
        self._wildcards: set[str] = set()

    async def add_subscription(self, subscription: tuple[str, int], session: Session) -> int:
        if {"+", "#"} & set(subscription[0]):
            self._wildcards.add(subscription[0])
        return await super().add_subscription(subscription, session)

    async def _run_broadcast(self, running_tasks: collections.deque[Any]) -> None:
        message = await self._broadcast_queue.get()
        topic = message["topic"]
        for wanted in [topic, *(each for each in self._wildcards if self._matches(topic, each))]:
            for session, qos in self._subscriptions.get(wanted, ()):
                handler = self._get_handler(session)
                if handler and session.transitions.state == "connected":
                    delivery = handler.mqtt_publish(topic, message["data"], qos, retain=False)
                    running_tasks.append(asyncio.ensure_future(delivery))

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        # Called for every client's filters whenever any client connects.
        if self._retained_messages:
            await super()._publish_retained_messages_for_subscription(subscription, session)
