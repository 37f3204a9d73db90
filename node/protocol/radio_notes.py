"""What crosses the radio besides pictures: a short heartbeat, and the names of regions."""

import dataclasses
import struct
from collections.abc import Sequence
from typing import Any

from node.crop import MAX_REGIONS, check_region_name
from node.errors import PacketError, SparsefieldError
from node.packets.header import with_check_byte
from node.packets.trailer import roster_of
from node.protocol.heartbeat import Heartbeat

HEARTBEAT_PORT = 72
NAMES_PORT = 73

# Each field's bytes and unit. With the check byte they fit the slowest data rate's 11 bytes.
_FIELDS = {
    "failures": (2, 1),
    "thinned": (3, 1),
    "spool_frames": (1, 1),
    "disk_free": (2, 10_000_000),
    "voltage": (2, 0.001),
}
HEARTBEAT_BYTES = sum(length for length, _ in _FIELDS.values()) + 1
_REASON_BYTES = 40
_NAMES_HEAD = struct.Struct(">HB")


def write_heartbeat(heartbeat: Heartbeat, limit: int) -> bytes:
    """A field is 0 if unknown, else one more than its value, and stops at its highest."""
    body = b""
    for name, (length, unit) in _FIELDS.items():
        value = getattr(heartbeat, name)
        number = 0 if value is None else 1 + max(0, round(value / unit))
        body += min(number, 256**length - 1).to_bytes(length)
    reason = (heartbeat.last_failure or "").encode()
    room = min(len(reason), _REASON_BYTES, limit - HEARTBEAT_BYTES)
    return with_check_byte(body + reason[len(reason) - room :])


def read_heartbeat(data: bytes) -> Heartbeat:
    body = _unseal(data, HEARTBEAT_BYTES)
    fields: dict[str, Any] = {}
    for name, (length, unit) in _FIELDS.items():
        number, body = int.from_bytes(body[:length]), body[length:]
        fields[name] = round((number - 1) * unit, 3) if number else None
    reason = body.decode(errors="ignore")  # it may start in the middle of a character
    if not reason.isprintable():
        raise PacketError("its last failure is unprintable")
    return Heartbeat(last_failure=reason or None, **fields)


@dataclasses.dataclass(frozen=True)
class RegionNames:
    """Some of a roster's names, from its place `first` on."""

    roster: int
    first: int
    names: tuple[str, ...]

    @classmethod
    def fitting(cls, names: Sequence[str], first: int, limit: int) -> "RegionNames":
        """As many as an uplink of `limit` bytes holds, and at least one."""
        note = cls(roster_of(names), first, tuple(names[first:]))
        while len(note.names) > 1 and len(note.to_bytes()) > limit:
            note = dataclasses.replace(note, names=note.names[:-1])
        return note

    def to_bytes(self) -> bytes:
        return with_check_byte(
            _NAMES_HEAD.pack(self.roster, self.first) + "\n".join(self.names).encode()
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "RegionNames":
        body = _unseal(data, _NAMES_HEAD.size + 1)
        roster, first = _NAMES_HEAD.unpack_from(body)
        try:
            names = tuple(body[_NAMES_HEAD.size :].decode().split("\n"))
            for name in names:
                check_region_name(name)
        except (UnicodeDecodeError, SparsefieldError) as error:
            raise PacketError(f"it holds no region names: {error}") from None
        if first + len(names) > MAX_REGIONS:
            raise PacketError(f"it names more than {MAX_REGIONS} regions")
        return cls(roster, first, names)


def _unseal(data: bytes, shortest: int) -> bytes:
    if len(data) < shortest or with_check_byte(data[:-1]) != data:
        raise PacketError("it is damaged or cut short: its check byte does not match")
    return data[:-1]
