"""What crosses the radio when there is a way back. docs/protocol.md defines the bytes."""

import struct
from typing import NamedTuple

from node.errors import PacketError
from node.protocol.orders import Instruction
from node.protocol.radio_tags import TAG_BYTES, Tag

STANDING_PORT = DOWNLINK_PORT = 74
PIECE_PORT = 75
SHARD_PORT = 76

SHARD_HEAD_BYTES = 3
MOST_SHARDS_NEEDED = 14
UNUSABLE = 15
"""In place of the number of shards that a frame lacks: the station cannot decode it."""
NUMBERS = 1 << 12
"""A downlink gives a frame's number modulo this."""
MOST_FRAMES = 7

_HEAD = struct.Struct(">BB")
_FRAME = struct.Struct(">H")
_TAKES_CHANGES, _LOSS_STEP, _MOST_LOSS_STEPS = 0x80, 0.04, 15


class Shard(NamedTuple):
    """Any `needed` shards of a change frame give back its one packet."""

    tag: Tag
    counter: int
    needed: int
    padding: int
    """Zeros after the packet, to make the shards equal."""
    number: int
    data: bytes

    def to_bytes(self) -> bytes:
        head = bytes([self.counter, self.needed << 4 | self.padding, self.number])
        return self.tag.to_bytes() + head + self.data

    @classmethod
    def from_bytes(cls, data: bytes) -> "Shard":
        start = TAG_BYTES + SHARD_HEAD_BYTES
        counter, cut, number = data[TAG_BYTES:start] if len(data) > start else (0, 0, 0)
        needed, padding = divmod(cut, 16)
        if not padding < needed <= MOST_SHARDS_NEEDED:
            raise PacketError("it is not a shard of a change frame")
        return cls(Tag.from_bytes(data[:TAG_BYTES]), counter, needed, padding, number, data[start:])


class Downlink(NamedTuple):
    epoch: int
    """Its low 8 bits."""
    takes_changes: bool
    loss: float
    """The share of the node's uplinks that are lost."""
    frames: dict[int, int]
    """By number, how many shards each of the latest change frames lacks, or `UNUSABLE`."""
    instruction: Instruction | None = None

    def to_bytes(self) -> bytes:
        loss = min(round(self.loss / _LOSS_STEP), _MOST_LOSS_STEPS)
        flags = _TAKES_CHANGES * self.takes_changes | loss << 3 | len(self.frames)
        frames = (_FRAME.pack(n % NUMBERS << 4 | lacks) for n, lacks in self.frames.items())
        tail = self.instruction.to_bytes() if self.instruction else b""
        return _HEAD.pack(self.epoch % 256, flags) + b"".join(frames) + tail

    @classmethod
    def from_bytes(cls, data: bytes) -> "Downlink":
        epoch, flags = data[: _HEAD.size].ljust(_HEAD.size, b"\0")
        if len(data) < (end := _HEAD.size + _FRAME.size * (flags & MOST_FRAMES)):
            raise PacketError("it is not a station's downlink")
        frames = dict(divmod(each, 16) for (each,) in _FRAME.iter_unpack(data[_HEAD.size : end]))
        instruction = Instruction.from_bytes(data[end:]) if data[end:] else None
        loss = (flags >> 3 & _MOST_LOSS_STEPS) * _LOSS_STEP
        return cls(epoch, bool(flags & _TAKES_CHANGES), loss, frames, instruction)
