"""A node's settings, from its TOML file and its command line."""

import argparse
import dataclasses
import functools
import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from node.cameras.options import holds_secret
from node.cameras.source import CAMERA
from node.capacitance.source import CAPACITANCE_SENSOR
from node.errors import SparsefieldError
from node.mqtt.link import BrokerSettings
from node.protocol import topics
from node.protocol.envelope import PICTURE
from node.radio.settings import RadioSettings
from node.source import Source
from node.support.toml_settings import (
    as_table,
    build,
    check_keys,
    check_range,
    load_settings,
    merge,
    read_toml,
)
from node.transport.spool import MIN_BYTES

if TYPE_CHECKING:
    from node.cameras.settings import CameraSettings

SOURCES = (CAMERA, CAPACITANCE_SENSOR)


@dataclasses.dataclass(frozen=True)
class NodeSettings:
    id: str
    state: Path
    broker: BrokerSettings
    radio: RadioSettings | None = None
    confirm: bool = True
    spool_mb: float = 256.0
    heartbeat_seconds: float = 300.0
    voltage_file: Path | None = None

    def __post_init__(self) -> None:
        topics.check_name(self.id)
        check_range("spool_mb", self.spool_mb, MIN_BYTES / 1e6)
        check_range("heartbeat_seconds", self.heartbeat_seconds, 0.1)
        if self.broker.url is None and self.radio is None:
            raise SparsefieldError(
                "broker.url is not set: give --broker mqtt://HOST:PORT, or a [radio] table"
            )
        if self.broker.url and self.radio:
            raise SparsefieldError("a node has one link: give a broker or [radio], not both")


@dataclasses.dataclass(frozen=True)
class NodeConfig:
    node: NodeSettings
    source: Source
    source_settings: Any

    def make_control(self, once: bool) -> Any:
        node = self.node
        spool_bytes = int(node.spool_mb * 1e6)
        return self.source.control(self.source_settings, node.id, node.state, spool_bytes, once)


def load_config(args: argparse.Namespace) -> NodeConfig:
    """The command line overrides the file."""
    return load_settings(args.config, _holds_secret, functools.partial(_build, args=args))


def has_way_back(args: argparse.Namespace) -> bool:
    """Whether the file leaves the node a link on which its station confirms frames."""
    table = read_toml(args.config) if args.config else {}
    return "radio" not in table and table.get("confirm") is not False


def load_camera(args: argparse.Namespace) -> "CameraSettings":
    """The camera as `load_config` would give it, whatever else the file has or lacks."""
    return load_settings(
        args.config,
        lambda table: holds_secret(table.get(CAMERA.name)),
        lambda table, folder: _source_settings(CAMERA, table, folder, args),
    )


def _holds_secret(table: dict[str, Any]) -> bool:
    broker, radio, camera = (
        as_table(table.get(key, {}), key) for key in ("broker", "radio", "camera")
    )
    return "password" in broker or "app_key" in radio or holds_secret(camera)


def _build(table: dict[str, Any], folder: Path, args: argparse.Namespace) -> NodeConfig:
    keys = [field.name for field in dataclasses.fields(NodeSettings)]
    check_keys(table, keys + [source.name for source in SOURCES])
    given = {key: getattr(args, key) for key in ("id", "state", "confirm", "spool_mb")}
    given["broker"] = {"url": args.broker, "topic": args.topic}
    own = merge({key: table[key] for key in keys if key in table}, given)
    for key in ("id", "state"):
        if key not in own:
            raise SparsefieldError(f"give --{key}, or set {key} in a --config file")
    settings = build(NodeSettings, own, folder)

    chosen = [source for source in SOURCES if getattr(args, source.name) is not None]
    chosen = chosen or [source for source in SOURCES if source.name in table]
    if len(chosen) != 1:
        options = " or ".join(f"--{source.name}" for source in SOURCES)
        raise SparsefieldError(f"a node has one source: give {options}")
    (source,) = chosen
    if settings.radio and source.code != PICTURE:
        raise SparsefieldError(
            f"[radio] carries pictures only: {source.name} frames are too large and too frequent"
            " for LoRaWAN. Give this node a broker"
        )
    return NodeConfig(settings, source, _source_settings(source, table, folder, args))


def _source_settings(
    source: Source, table: dict[str, Any], folder: Path, args: argparse.Namespace
) -> Any:
    section = merge(as_table(table.get(source.name, {}), source.name), source.options(args))
    # --ratio replaces the file's bytes, and --bytes its ratio.
    for given_key, other in (("ratio", "bytes"), ("bytes", "ratio")):
        if getattr(args, given_key) is not None and isinstance(section.get("sensing"), dict):
            section["sensing"].pop(other, None)
    return build(pkgutil.resolve_name(source.settings), section, folder, source.name)
