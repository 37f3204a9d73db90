"""The messages of ChirpStack v4 and The Things Stack."""

import base64
import dataclasses
import datetime
import json
from collections.abc import Callable
from typing import Any

from node.errors import PacketError
from node.protocol.airtime import DataRate

MAX_MESSAGE_BYTES = 1 << 20
_MAX_PAYLOAD_BYTES = 255


@dataclasses.dataclass(frozen=True)
class Uplink:
    ids: tuple[str, ...]
    """What the device is called. The first is unique within its application."""
    session: str
    counter: int
    port: int
    payload: bytes
    time: float | None
    airtime: float | None


@dataclasses.dataclass(frozen=True)
class Network:
    prefix: str
    topic: str
    queues: bool
    """Whether its broker can keep uplinks for a station that is away."""
    fields: Callable[[Any], Uplink]
    downlink: Callable[[str, str, int, bytes], tuple[str, bytes]]
    """From an uplink's topic and first id, a port and a payload, to a topic and a message."""

    def read(self, message: bytes) -> Uplink:
        if len(message) > MAX_MESSAGE_BYTES:
            raise PacketError(f"a network's message has at most {MAX_MESSAGE_BYTES} bytes")
        try:
            return self.fields(json.loads(message))
        except KeyError as error:
            raise PacketError(f"it is not this network's uplink: it lacks {error}") from None
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise PacketError(f"it is not an uplink in JSON: {str(error)[:100]}") from None


def _chirpstack(event: Any) -> Uplink:
    device, lora = event["deviceInfo"], event.get("txInfo", {}).get("modulation", {}).get("lora")
    payload = _payload(event.get("data"))
    return Uplink(
        _ids(device["devEui"], device.get("deviceName")),
        str(event.get("devAddr")),
        int(event.get("fCnt", 0)) % 2**32,
        int(event.get("fPort", 0)),
        payload,
        _time(event.get("time")),
        _airtime(lora["spreadingFactor"], lora["bandwidth"], payload) if lora else None,
    )


def _things_stack(event: Any) -> Uplink:
    """Fields that are zero or empty are left out."""
    device, uplink = event["end_device_ids"], event["uplink_message"]
    lora = uplink.get("settings", {}).get("data_rate", {}).get("lora")
    payload = _payload(uplink.get("frm_payload"))
    return Uplink(
        _ids(device["device_id"], device.get("dev_eui")),
        str(uplink.get("session_key_id") or device.get("dev_addr")),
        int(uplink.get("f_cnt", 0)) % 2**32,
        int(uplink.get("f_port", 0)),
        payload,
        _time(uplink.get("received_at") or event.get("received_at")),
        _airtime(lora["spreading_factor"], lora["bandwidth"], payload) if lora else None,
    )


def _to_chirpstack(topic: str, eui: str, port: int, payload: bytes) -> tuple[str, bytes]:
    data = base64.b64encode(payload).decode()
    command = {"devEui": eui, "confirmed": False, "fPort": port, "data": data}
    return f"{topic.removesuffix('event/up')}command/down", json.dumps(command).encode()


def _to_things_stack(topic: str, _: str, port: int, payload: bytes) -> tuple[str, bytes]:
    item = {"f_port": port, "frm_payload": base64.b64encode(payload).decode(), "priority": "NORMAL"}
    return f"{topic.removesuffix('up')}down/push", json.dumps({"downlinks": [item]}).encode()


def _ids(first: Any, other: Any) -> tuple[str, ...]:
    if not isinstance(first, str) or not isinstance(other, str | None):
        raise ValueError("a device's id is not text")
    return (first, other) if other else (first,)


def _payload(text: str | None) -> bytes:
    payload = base64.b64decode(text or "", validate=True)
    if len(payload) > _MAX_PAYLOAD_BYTES:
        raise ValueError(f"its payload has more than {_MAX_PAYLOAD_BYTES} bytes")
    return payload


def _time(text: str | None) -> float | None:
    return datetime.datetime.fromisoformat(text).timestamp() if text else None


def _airtime(spreading: int, bandwidth: int, payload: bytes) -> float:
    if not (5 <= spreading <= 12 and 7_000 <= bandwidth <= 2_000_000):
        raise ValueError("its spreading factor or bandwidth is not LoRa's")
    return DataRate(spreading, bandwidth, _MAX_PAYLOAD_BYTES).airtime(len(payload))


NETWORKS = {
    "chirpstack": Network(
        "application", "{}/{}/device/+/event/up", True, _chirpstack, _to_chirpstack
    ),
    "things-stack": Network("v3", "{}/{}/devices/+/up", False, _things_stack, _to_things_stack),
}
