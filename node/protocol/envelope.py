"""The envelope around a frame's packets, and the station's confirmation. See docs/protocol.md."""

import dataclasses
import struct
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from node.errors import PacketError
from node.packets.limits import MAX_FRAME_PACKETS

PICTURE = 1
CAPACITANCE = 2


VERSION = 1
MAX_MESSAGE_BYTES = 1 << 20

_HEAD = struct.Struct(">BBBHqqIqq")
_CHECK = struct.Struct(">I")
_LENGTH = struct.Struct(">H")
_RECEIPT = struct.Struct(">qqH")
_CONFIRM, _SYNCED, _HAS_AGE = 1, 2, 4

OVERHEAD_BYTES = _HEAD.size + _CHECK.size


class Receipt(NamedTuple):
    epoch: int
    sequence: int
    part: int = 0


@dataclasses.dataclass(frozen=True)
class Envelope:
    kind: int
    epoch: int
    sequence: int
    packets: list[bytes]
    clock: float = 0.0
    """The node's clock at capture, in Unix seconds."""
    age: float | None = None
    synced: bool = False
    confirm: bool = True
    back: int = 0
    """How many frames back the nearest earlier unconfirmed frame is, or 0 if there is none."""
    part: int = 0

    @property
    def receipt(self) -> Receipt:
        return Receipt(self.epoch, self.sequence, self.part)

    def to_bytes(self) -> bytes:
        flags = _CONFIRM * self.confirm | _SYNCED * self.synced | _HAS_AGE * (self.age is not None)
        numbers = (self.part, self.epoch, self.sequence, self.back)
        times = (round(self.clock * 1000), round((self.age or 0) * 1000))
        body = _HEAD.pack(VERSION, self.kind, flags, *numbers, *times) + join_packets(self.packets)
        return body + _CHECK.pack(zlib.crc32(body))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Envelope":
        if not OVERHEAD_BYTES <= len(data) <= MAX_MESSAGE_BYTES:
            raise PacketError(
                f"it has {len(data)} bytes; a message has {OVERHEAD_BYTES} to {MAX_MESSAGE_BYTES}"
            )
        version, kind, flags, part, epoch, sequence, back, clock, age = _HEAD.unpack_from(data)
        if version != VERSION:
            raise PacketError(f"its envelope is of format {version}; this is format {VERSION}")
        body = data[: -_CHECK.size]
        if data[-_CHECK.size :] != _CHECK.pack(zlib.crc32(body)):
            raise PacketError("its envelope is damaged or cut short: the CRC does not match")
        if back > sequence or age < 0:
            raise PacketError("its envelope has a sequence number or an age below zero")
        return cls(
            kind,
            epoch,
            sequence,
            split_packets(body[_HEAD.size :]),
            clock=clock / 1000,
            age=age / 1000 if flags & _HAS_AGE else None,
            synced=bool(flags & _SYNCED),
            confirm=bool(flags & _CONFIRM),
            back=back,
            part=part,
        )


def join_packets(packets: Iterable[bytes]) -> bytes:
    return b"".join(_LENGTH.pack(len(packet)) + packet for packet in packets)


def split_packets(data: bytes) -> list[bytes]:
    packets: list[bytes] = []
    end = 0
    while end < len(data):
        start = end + _LENGTH.size
        end = start + int.from_bytes(data[end:start])
        if end > len(data):
            raise PacketError("a packet runs past the end of its envelope")
        if len(packets) == MAX_FRAME_PACKETS:
            raise PacketError(f"its envelope holds more than {MAX_FRAME_PACKETS} packets")
        packets.append(data[start:end])
    return packets


def write_confirmation(receipts: Iterable[Receipt]) -> bytes:
    return bytes([VERSION]) + b"".join(_RECEIPT.pack(*receipt) for receipt in receipts)


def read_confirmation(data: bytes) -> list[Receipt]:
    if data[:1] != bytes([VERSION]) or (len(data) - 1) % _RECEIPT.size:
        raise PacketError(f"it is not a confirmation of format {VERSION}")
    return [Receipt(*values) for values in _RECEIPT.iter_unpack(data[1:])]
