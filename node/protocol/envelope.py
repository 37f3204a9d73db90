"""The envelope around a frame's packets. See docs/protocol.md."""

import dataclasses
import struct
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from node.errors import PacketError
from node.packets.limits import MAX_FRAME_PACKETS

PICTURE = 1
CAPACITANCE = 2


FINGERPRINT_BYTES = 8
MAX_MESSAGE_BYTES = 1 << 20

_HEAD = struct.Struct(">BBBHqqIqq")
_EXTENSION = struct.Struct(f">{FINGERPRINT_BYTES}sI")
_NO_FINGERPRINT = bytes(FINGERPRINT_BYTES)
_CHECK = struct.Struct(">I")
_LENGTH = struct.Struct(">H")
_CONFIRM, _SYNCED, _HAS_AGE, _GUESSED = 1, 2, 4, 8

_HEAD_BYTES = {1: _HEAD.size, 2: _HEAD.size + _EXTENSION.size}
"""By version."""
OVERHEAD_BYTES = max(_HEAD_BYTES.values()) + _CHECK.size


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
    fingerprint: bytes | None = None
    """Names a folder's photograph, whichever state folder it is sent from."""
    lineage: int = 0
    """For a change frame, `lineage_of` the frames that it refers to."""
    guessed: bool = False
    """Whether its time is only a guess at the picture's own date."""

    @property
    def receipt(self) -> Receipt:
        return Receipt(self.epoch, self.sequence, self.part)

    def in_first_version(self) -> "Envelope":
        """For a station that has not said that it takes the second."""
        return dataclasses.replace(self, fingerprint=None, lineage=0)

    def to_bytes(self) -> bytes:
        flags = _CONFIRM * self.confirm | _SYNCED * self.synced | _HAS_AGE * (self.age is not None)
        flags |= _GUESSED * self.guessed
        numbers = (self.part, self.epoch, self.sequence, self.back)
        times = (round(self.clock * 1000), round((self.age or 0) * 1000))
        is_extended = bool(self.fingerprint or self.lineage)
        body = _HEAD.pack(1 + is_extended, self.kind, flags, *numbers, *times)
        if is_extended:
            body += _EXTENSION.pack(self.fingerprint or _NO_FINGERPRINT, self.lineage)
        body += join_packets(self.packets)
        return body + _CHECK.pack(zlib.crc32(body))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Envelope":
        least = _HEAD_BYTES.get(int.from_bytes(data[:1]), _HEAD.size) + _CHECK.size
        if not least <= len(data) <= MAX_MESSAGE_BYTES:
            raise PacketError(
                f"it has {len(data)} bytes; a message has {least} to {MAX_MESSAGE_BYTES}"
            )
        version, kind, flags, part, epoch, sequence, back, clock, age = _HEAD.unpack_from(data)
        if version not in _HEAD_BYTES:
            raise PacketError(f"its envelope is of format {version}; formats 1 and 2 are known")
        body = data[: -_CHECK.size]
        if data[-_CHECK.size :] != _CHECK.pack(zlib.crc32(body)):
            raise PacketError("its envelope is damaged or cut short: the CRC does not match")
        if back > sequence or age < 0:
            raise PacketError("its envelope has a sequence number or an age below zero")
        extension = body[_HEAD.size : _HEAD_BYTES[version]].ljust(_EXTENSION.size, b"\0")
        fingerprint, lineage = _EXTENSION.unpack(extension)
        return cls(
            kind,
            epoch,
            sequence,
            split_packets(body[_HEAD_BYTES[version] :]),
            clock=clock / 1000,
            age=age / 1000 if flags & _HAS_AGE else None,
            synced=bool(flags & _SYNCED),
            confirm=bool(flags & _CONFIRM),
            back=back,
            part=part,
            fingerprint=None if fingerprint == _NO_FINGERPRINT else fingerprint,
            lineage=lineage,
            guessed=bool(flags & _GUESSED),
        )


def lineage_of(frames: Iterable[list[bytes]]) -> int:
    """Tells these frames, given oldest first, from others that had their sequence numbers."""
    return zlib.crc32(b"".join(map(join_packets, frames)))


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
