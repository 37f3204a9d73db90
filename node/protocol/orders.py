"""What a station asks of a camera. docs/protocol.md defines the bytes."""

import json
import struct
from typing import Any, NamedTuple

from node.crop import Box
from node.errors import PacketError

SHORT = 1 << 16
"""Epochs, serial numbers and labels are taken modulo this."""

MOST_CLOSE_UP_PIXELS = 4_000_000

_HEAD = struct.Struct(">HHB")
_AWAITED = struct.Struct(">HB")
_ORDER = struct.Struct(">HB")
_CLOSE_UP = struct.Struct(">HI4HHI")
_SURVEY = struct.Struct(">IH")
WHOLE_SIDE = 50_000
"""A box's edges are in such parts of the picture's sides."""
_ASPECT_UNIT = 2000
_TABLE = "camera."
_MOST_BYTES = 65_536


class Change(NamedTuple):
    """Settings, by their keys in the node's file."""

    values: dict[str, Any]

    def to_bytes(self) -> bytes:
        return _json({key.removeprefix(_TABLE): value for key, value in self.values.items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Change":
        return cls({_TABLE + key: value for key, value in json.loads(data).items()})


class CloseUp(NamedTuple):
    """Part of a frame's original, as an AVIF of at most `most_bytes`."""

    epoch: int
    """Its low bits, as in a radio's tag."""
    sequence: int
    box: Box
    aspect: float
    """Width over height of the picture that `box` is on, if its sides were cut off. Else 0."""
    most_bytes: int

    def to_bytes(self) -> bytes:
        box = (max(round(share * WHOLE_SIDE), place // 2) for place, share in enumerate(self.box))
        aspect = round(self.aspect * _ASPECT_UNIT)
        return _CLOSE_UP.pack(self.epoch, self.sequence, *box, aspect, self.most_bytes)

    @classmethod
    def from_bytes(cls, data: bytes) -> "CloseUp":
        epoch, sequence, *edges, aspect, most = _CLOSE_UP.unpack(data)
        left, top, width, height = (edge / WHOLE_SIDE for edge in edges)
        return cls(epoch, sequence, (left, top, width, height), aspect / _ASPECT_UNIT, most)


class Survey(NamedTuple):
    """Regions' readings from the originals on the card, going back."""

    before: int
    """A place on the card, which the last survey gave. 0 starts at the newest."""
    most: int
    """How many pictures."""
    names: list[str]

    def to_bytes(self) -> bytes:
        return _SURVEY.pack(self.before, self.most) + "\n".join(self.names).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Survey":
        before, most = _SURVEY.unpack_from(data)
        return cls(before, most, data[_SURVEY.size :].decode().split("\n"))


Task = Change | CloseUp | Survey
TASKS: dict[int, type[Task]] = {1: Change, 2: CloseUp, 3: Survey}


class Order(NamedTuple):
    label: int
    kind: int
    body: bytes

    @classmethod
    def of(cls, label: int, task: Task) -> "Order":
        return cls(label, kind_of(type(task)), task.to_bytes())

    @property
    def task(self) -> Task:
        try:
            return TASKS[self.kind].from_bytes(self.body)
        except (KeyError, ValueError, AttributeError, RecursionError, struct.error):
            raise PacketError("the node does not understand this command: upgrade it") from None


class Instruction(NamedTuple):
    """A station's answer to a node's standing. It counts only while that is still the node's."""

    epoch: int
    serial: int
    awaited: dict[int, int]
    """By label, the results that the station still wants, and how many pieces it has of each."""
    order: Order | None = None

    def to_bytes(self) -> bytes:
        head = _HEAD.pack(self.epoch, self.serial, len(self.awaited))
        head += b"".join(_AWAITED.pack(*each) for each in self.awaited.items())
        return head + (_ORDER.pack(*self.order[:2]) + self.order.body if self.order else b"")

    @classmethod
    def from_bytes(cls, data: bytes) -> "Instruction":
        try:
            epoch, serial, count = _HEAD.unpack_from(data)
            end = _HEAD.size + count * _AWAITED.size
            awaited = dict(_AWAITED.iter_unpack(data[_HEAD.size : end]))
            if not end <= len(data) <= _MOST_BYTES:
                raise struct.error
            if len(data) == end:
                return cls(epoch, serial, awaited)
            label, kind = _ORDER.unpack_from(data, end)
        except struct.error:
            raise PacketError("it is not a station's instruction") from None
        return cls(epoch, serial, awaited, Order(label, kind, data[end + _ORDER.size :]))


def kind_of(task: type[Task]) -> int:
    return next(kind for kind, each in TASKS.items() if each is task)


def _json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()
