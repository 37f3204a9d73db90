"""A `[[lorawan]]` table of a station's settings."""

import dataclasses
import functools
import re
from typing import Literal

from basestation.ingest.lorawan.networks import NETWORKS
from node.errors import SparsefieldError
from node.mqtt.link import BrokerSettings
from node.protocol.airtime import plain_hex
from node.protocol.topics import check_name
from node.support.toml_settings import check_range


@dataclasses.dataclass(frozen=True, kw_only=True)
class LoRaWanSettings(BrokerSettings):
    network: Literal["chirpstack", "things-stack"]
    topic: str = ""
    application: str = "+"
    devices: dict[str, str] = dataclasses.field(default_factory=dict)
    downlinks: int = 10
    """To each device, in any 24 hours."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "topic", self.topic or NETWORKS[self.network].prefix)
        super().__post_init__()
        check_range("downlinks", self.downlinks, 0, 10_000)
        if self.url is None:
            raise SparsefieldError("url is not set: give the network server's MQTT broker")
        if not re.fullmatch(r"\+|[\w.@-]+", self.application):
            raise SparsefieldError("application must be one application's id")
        for name in self.devices.values():
            check_name(name)
        if len(self._names) < len(self.devices):
            raise SparsefieldError("devices lists one device twice")

    @property
    def uplinks(self) -> str:
        """The topic filter."""
        return NETWORKS[self.network].topic.format(self.topic, self.application)

    def node_name(self, ids: tuple[str, ...]) -> str | None:
        return next(filter(None, (self._names.get(_key(id_)) for id_ in ids)), None)

    @functools.cached_property
    def _names(self) -> dict[str, str]:
        return {_key(id_): name for id_, name in self.devices.items()}


def _key(device: str) -> str:
    eui = plain_hex(device)
    return eui if re.fullmatch("[0-9A-F]{16}", eui) else device
