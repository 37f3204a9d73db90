"""Where Home Assistant listens."""

import dataclasses

from node.errors import SparsefieldError
from node.mqtt.link import BrokerSettings
from node.protocol import topics


@dataclasses.dataclass(frozen=True)
class HomeAssistantSettings:
    discovery: str = "homeassistant"
    broker: BrokerSettings | None = None
    """Home Assistant's own broker, if it does not use the station's."""

    def __post_init__(self) -> None:
        topics.check_prefix(self.discovery)
        if self.broker and self.broker.url is None:
            raise SparsefieldError("broker.url is not set")
