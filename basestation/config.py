"""A station's settings. docs/configuration.md lists them."""

import dataclasses
import functools
import operator
import os
from pathlib import Path
from typing import Any

from basestation.alerts.settings import AlertSettings
from basestation.home_assistant.settings import HomeAssistantSettings
from basestation.ingest.limits import Limits
from basestation.ingest.lorawan.settings import LoRaWanSettings
from basestation.kinds import KINDS
from basestation.kinds.base import Kind
from basestation.kinds.pictures.crop import columns
from basestation.store.labels import LABEL_TABLES, SITE_KEYS, SiteLabels, read_labels
from basestation.store.nodes import TWIN_MARK
from node.errors import SparsefieldError
from node.mqtt.link import BrokerSettings, is_loopback
from node.protocol.answers import Takes
from node.protocol.topics import check_name
from node.support.toml_settings import (
    as_table,
    build,
    check_keys,
    check_range,
    load_settings,
    merge,
)

_MIN_PASSWORD = 8
_SECRET_KEYS = {"password", "notify"}


@dataclasses.dataclass(frozen=True)
class Http:
    host: str = "127.0.0.1"
    port: int = 8080
    password: str | None = dataclasses.field(default=None, repr=False)
    certificate: Path | None = None
    key: Path | None = None

    def __post_init__(self) -> None:
        check_range("port", self.port, 1, 65535)
        if self.password is None and not is_loopback(self.host):
            raise SparsefieldError(f"host {self.host!r} opens the page to a network: set password")
        if self.password is not None and len(self.password) < _MIN_PASSWORD:
            raise SparsefieldError(f"password needs at least {_MIN_PASSWORD} characters")
        if (self.certificate is None) != (self.key is None):
            raise SparsefieldError("certificate and key go together")

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self.certificate else 'http'}://{host}:{self.port}/"


@dataclasses.dataclass(frozen=True)
class Retention:
    days: float | None = None
    megabytes: float | None = None

    def __post_init__(self) -> None:
        check_range("days", self.days, 0.01)
        check_range("megabytes", self.megabytes, 1)


@dataclasses.dataclass(frozen=True)
class StationSettings:
    data: Path | None = None
    mqtt_port: int = 1883
    workers: int = min(4, os.cpu_count() or 1)
    broker: BrokerSettings = dataclasses.field(default_factory=BrokerSettings)
    http: Http = dataclasses.field(default_factory=Http)
    limits: Limits = dataclasses.field(default_factory=Limits)
    retention: Retention = dataclasses.field(default_factory=Retention)
    alerts: AlertSettings = dataclasses.field(default_factory=AlertSettings)
    lorawan: tuple[LoRaWanSettings, ...] = ()
    home_assistant: HomeAssistantSettings | None = None

    def __post_init__(self) -> None:
        check_range("mqtt_port", self.mqtt_port, 1, 65535)
        check_range("workers", self.workers, 0, 64)
        applications = {(each.url, each.username, each.uplinks) for each in self.lorawan}
        if len(applications) < len(self.lorawan):
            raise SparsefieldError("two [[lorawan]] tables name the same application")


@dataclasses.dataclass(frozen=True)
class Config:
    station: StationSettings
    by_kind: dict[tuple[str | None, str], Any]
    """By node and name of kind. The node None stands for all that have no table of their own."""
    site: SiteLabels

    def settings_for(self, node: str, kind: Kind) -> Any:
        """A twin has those of the id that it sends under."""
        key = node.partition(TWIN_MARK)[0], kind.name
        return self.by_kind.get(key, self.by_kind[None, kind.name])

    def takes_from(self, node: str) -> Takes:
        takes = (kind.takes(self.settings_for(node, kind)) for kind in KINDS.values())
        return functools.reduce(operator.or_, takes)

    @property
    def data(self) -> Path:
        if self.station.data is None:
            raise SparsefieldError("give --data DIR, or set data in a --config file")
        return self.station.data


def load_config(path: Path | None, overrides: dict[str, Any] | None = None) -> Config:
    """`overrides` has the file's shape, and None for what the command line did not give."""
    return load_settings(
        path, _holds_secret, lambda table, folder: _build(merge(table, overrides or {}), folder)
    )


def _holds_secret(table: Any) -> bool:
    if isinstance(table, dict):
        own = [value for key, value in table.items() if key != "nodes"]
        return not _SECRET_KEYS.isdisjoint(table) or any(map(_holds_secret, own))
    return isinstance(table, list) and any(map(_holds_secret, table))


def _build(table: dict[str, Any], folder: Path) -> Config:
    own = [field.name for field in dataclasses.fields(StationSettings)]
    kinds = {kind.name: kind for kind in KINDS.values()}
    check_keys(table, [*own, *kinds, "nodes", *SITE_KEYS])
    if isinstance(table.get("lorawan"), dict):
        table = table | {"lorawan": [table["lorawan"]]}
    station = build(StationSettings, {key: table[key] for key in own if key in table}, folder)
    by_kind: dict[tuple[str | None, str], Any] = {
        (None, name): build(kind.settings, table.get(name, {}), folder, name)
        for name, kind in kinds.items()
    }
    for node, tables in as_table(table.get("nodes", {}), "nodes").items():
        check_name(node)
        check_keys(tables, [*kinds, *LABEL_TABLES], f"nodes.{node}")
        for name in kinds.keys() & tables:
            where = f"nodes.{node}.{name}"
            merged = merge(table.get(name, {}), as_table(tables[name], where))
            by_kind[node, name] = build(kinds[name].settings, merged, folder, where)
    return Config(station, by_kind, read_labels(table, columns.TAKEN))
