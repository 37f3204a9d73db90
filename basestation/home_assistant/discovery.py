"""A node as a Home Assistant device: its entities, and their state."""

from typing import Any, NamedTuple

from basestation.kinds.node_summary import NodeSummary
from basestation.kinds.pictures.crop.measurements import MEASUREMENTS


class Entity(NamedTuple):
    name: str
    unit: str | None = None
    decimals: int = 1
    device_class: str | None = None
    diagnostic: bool = False


_OF_CROP = {each.entity: each for each in MEASUREMENTS if each.entity}
_ENTITIES = {
    **{
        key: Entity(name, each.unit or None, decimals)
        for (key, name, decimals), each in _OF_CROP.items()
    },
    "picture_error": Entity("Expected picture error", diagnostic=True),
    "fraction": Entity("Phase fraction", "%"),
    "water": Entity("Water content", "%", device_class="moisture"),
    "loss": Entity("Packet loss", "%", diagnostic=True),
    "airtime": Entity("Airtime in 24 hours", "s", device_class="duration", diagnostic=True),
    "voltage": Entity("Supply", "V", 2, "voltage", diagnostic=True),
}


def state_of(node: NodeSummary) -> dict[str, Any]:
    """It has a key for each entity that the node has. None shows as unknown."""
    values: dict[str, Any] = {"loss": _percent(node.loss)}
    if node.picture:
        for (key, _, _), each in _OF_CROP.items():
            values[key] = node.crop and getattr(node.crop, each.key)
        values["picture_error"] = node.picture.error
    if node.sensor:
        values["fraction"] = _percent(node.sensor.fraction)
        values["water"] = _percent(node.sensor.water)
    optional = {"airtime": node.airtime, "voltage": node.heartbeat.voltage}
    values |= {key: value for key, value in optional.items() if value is not None}
    rounded = {key: v and round(v, _ENTITIES[key].decimals) for key, v in values.items()}
    return rounded | {"problem": "ON" if node.alerts or node.problem else "OFF"}


def device_of(node: NodeSummary, identity: str, topic: str, station_topic: str) -> dict[str, Any]:
    """`topic` is the one that the node's state, picture and availability are under."""
    image = {"image_topic": f"{topic}/picture", "content_type": "image/png"}
    components: dict[str, dict[str, Any]] = {
        "picture": {"platform": "image", "name": "Reconstruction", **image}
    }
    for key in state_of(node):
        read = {
            "state_topic": f"{topic}/state",
            "value_template": f"{{{{ value_json.get('{key}') }}}}",
        }
        problem = {"platform": "binary_sensor", "name": "Problem", "device_class": "problem"}
        components[key] = read | (problem if key == "problem" else _sensor(_ENTITIES[key]))
    return {
        "device": {"identifiers": [identity], "name": node.name, "manufacturer": "sparsefield"},
        "origin": {"name": "sparsefield"},
        "availability": [{"topic": station_topic}, {"topic": f"{topic}/availability"}],
        "availability_mode": "all",
        "components": {k: v | {"unique_id": f"{identity}_{k}"} for k, v in components.items()},
    }


def _sensor(sensor: Entity) -> dict[str, Any]:
    fields = {
        "platform": "sensor",
        "name": sensor.name,
        "state_class": "measurement",
        "suggested_display_precision": sensor.decimals,
        "unit_of_measurement": sensor.unit,
        "device_class": sensor.device_class,
        "entity_category": "diagnostic" if sensor.diagnostic else None,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _percent(share: float | None) -> float | None:
    return None if share is None else 100 * share
