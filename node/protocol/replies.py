"""How a camera answers a station's orders. docs/protocol.md defines the bytes."""

import json
import math
import struct
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from node.crop import Box, Reading
from node.errors import PacketError
from node.packets.bits import BitReader, BitWriter
from node.packets.header import with_check_byte
from node.packets.trailer import read_reading, write_reading
from node.protocol.orders import WHOLE_SIDE
from node.sensing import erasure

MOST_PIECES = 200
"""Of one result. The other indices are for parity."""
RADIO_MARGIN = 1.25
"""A radio sends so many pieces for each that is needed, before it asks."""
PIECE_HEAD = struct.Struct(">HBB")

_STANDING = struct.Struct(">HHBBBB")
_LABEL = struct.Struct(">H")
_IS_OFF, _SLEEPS, _ASKS, _LABEL_COUNT = 0x80, 0x40, 0x20, 0x07
_AIRTIME_UNIT = 0.02
_MOST_SETTINGS_BYTES = 500_000
_PHOTOGRAPH = struct.Struct(">HIi4H")
_CURSOR, _SURVEYED = struct.Struct(">I"), struct.Struct(">HI")
_READING_BYTES = 4
_LENGTH_BYTES, _CRC_BYTES = 3, 4
SEAL_BYTES = _LENGTH_BYTES + 1 + _CRC_BYTES


class Capacity(NamedTuple):
    """What a radio has to spare for results. All are 0 on any other link."""

    piece_bytes: int = 0
    pieces_a_day: int = 0
    airtime: float = 0.0
    """Of a piece."""


class Standing(NamedTuple):
    """Where a node stands with its station's orders."""

    epoch: int
    serial: int
    """It goes up with each order taken."""
    labels: list[int]
    """Of the orders that it holds."""
    is_off: bool = False
    sleeps: bool = False
    capacity: Capacity = Capacity()
    settings: dict[str, Any] | None = None
    """It may be left out. `in_force` by key, the keys `from_station`, and its view's `aspect`."""
    asks: bool = False
    """On a radio, where few are answered: it waits for a downlink."""

    def to_bytes(self) -> bytes:
        flags = _IS_OFF * self.is_off | _SLEEPS * self.sleeps | _ASKS * self.asks | len(self.labels)
        spare = (*self.capacity[:2], round(self.capacity.airtime / _AIRTIME_UNIT))
        body = _STANDING.pack(self.epoch, self.serial, flags, *(min(255, n) for n in spare))
        body += b"".join(map(_LABEL.pack, self.labels))
        if self.settings is not None:
            body += zlib.compress(json.dumps(self.settings, separators=(",", ":")).encode(), 9, -15)
        return with_check_byte(body)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Standing":
        try:
            epoch, serial, flags, piece_bytes, a_day, airtime = _STANDING.unpack_from(data)
            end = _STANDING.size + _LABEL.size * (flags & _LABEL_COUNT)
            if len(data) <= end or with_check_byte(data[:-1]) != data:
                raise ValueError("it is damaged or cut short")
            labels = [label for (label,) in _LABEL.iter_unpack(data[_STANDING.size : end])]
            settings = _read_settings(data[end:-1]) if data[end:-1] else None
        except (struct.error, zlib.error, ValueError, TypeError, KeyError, RecursionError) as error:
            raise PacketError(f"it is not a node's standing: {error}") from None
        capacity = Capacity(piece_bytes, a_day, airtime * _AIRTIME_UNIT)
        is_off, sleeps = bool(flags & _IS_OFF), bool(flags & _SLEEPS)
        return cls(epoch, serial, labels, is_off, sleeps, capacity, settings, bool(flags & _ASKS))


def _read_settings(data: bytes) -> dict[str, Any]:
    table = dict(json.loads(zlib.decompressobj(-15).decompress(data, _MOST_SETTINGS_BYTES)))
    keys = [str(key) for key in table["from_station"]]
    settings: dict[str, Any] = {"in_force": dict(table["in_force"]), "from_station": keys}
    if (aspect := table.get("aspect")) and 1e-3 < aspect < 1e3:
        settings["aspect"] = float(aspect)
    json.dumps(settings, allow_nan=False, ensure_ascii=False).encode()  # It must be fit to show.
    return settings


class Piece(NamedTuple):
    """Any `needed` pieces of a result, of different `number`, give it back."""

    label: int
    needed: int
    number: int
    shard: bytes

    def to_bytes(self) -> bytes:
        return PIECE_HEAD.pack(*self[:3]) + self.shard

    @classmethod
    def from_bytes(cls, data: bytes) -> "Piece":
        if len(data) <= PIECE_HEAD.size or not 0 < data[2] <= MOST_PIECES:
            raise PacketError("it is not a piece of a result")
        label, needed, number = PIECE_HEAD.unpack_from(data)
        return cls(label, needed, number, data[PIECE_HEAD.size :])


def shard_of(data: bytes, needed: int, number: int) -> bytes:
    """`data` is cut into `needed` equal shards, filled with zeros. Higher numbers are parity."""
    padded = data.ljust(needed * math.ceil(len(data) / needed), b"\0")
    return erasure.shard(np.frombuffer(padded, np.uint8).reshape(needed, -1), number).tobytes()


def join_shards(shards: Mapping[int, bytes], needed: int) -> bytes:
    """From at least `needed` of one length, by their numbers."""
    arrays = {number: np.frombuffer(shard, np.uint8) for number, shard in shards.items()}
    data = erasure.recover(arrays, needed)
    return b"".join(data[number].tobytes() for number in range(needed))


class Result(NamedTuple):
    """What came of an order."""

    is_done: bool
    body: bytes
    """If it is not done, the reason in UTF-8."""

    def to_bytes(self) -> bytes:
        data = len(self.body).to_bytes(_LENGTH_BYTES) + bytes([self.is_done]) + self.body
        return data + zlib.crc32(data).to_bytes(_CRC_BYTES)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Result":
        end = _LENGTH_BYTES + 1 + int.from_bytes(data[:_LENGTH_BYTES])
        if zlib.crc32(data[:end]).to_bytes(_CRC_BYTES) != data[end : end + _CRC_BYTES]:
            raise PacketError("its pieces do not make a result")
        return cls(bool(data[_LENGTH_BYTES]), data[_LENGTH_BYTES + 1 : end])


class Photograph(NamedTuple):
    """The result of a close-up."""

    epoch: int
    sequence: int
    """Of the frame that it is from."""
    later: int
    """Seconds from the frame that was asked for, by the node's clock."""
    box: Box
    """What it shows, as shares of the camera's cropped view."""
    avif: bytes

    def to_bytes(self) -> bytes:
        box = (max(0, round(share * WHOLE_SIDE)) for share in self.box)
        return _PHOTOGRAPH.pack(self.epoch, self.sequence, self.later, *box) + self.avif

    @classmethod
    def from_bytes(cls, data: bytes) -> "Photograph":
        if len(data) <= _PHOTOGRAPH.size:
            raise PacketError("it is not a close-up")
        epoch, sequence, later, *edges = _PHOTOGRAPH.unpack_from(data)
        left, top, width, height = (edge / WHOLE_SIDE for edge in edges)
        return cls(epoch, sequence, later, (left, top, width, height), data[_PHOTOGRAPH.size :])


PHOTOGRAPH_OVERHEAD = SEAL_BYTES + _PHOTOGRAPH.size


class Surveyed(NamedTuple):
    """The result of a survey."""

    before: int
    """Where the next one goes on, or 0 if the card has no more."""
    readings: dict[tuple[int, int], list[Reading]]
    """By epoch and sequence, one for each region that was asked for."""

    def to_bytes(self) -> bytes:
        data = _CURSOR.pack(self.before)
        for frame, readings in self.readings.items():
            writer = BitWriter()
            for reading in readings:
                write_reading(writer, reading)
            data += _SURVEYED.pack(*frame) + writer.value.to_bytes(_READING_BYTES * len(readings))
        return data

    @classmethod
    def from_bytes(cls, data: bytes, regions: int) -> "Surveyed":
        step, readings = _SURVEYED.size + _READING_BYTES * regions, {}
        if len(data) % step != _CURSOR.size:
            raise PacketError("it is not a survey of so many regions")
        for at in range(_CURSOR.size, len(data), step):
            reader = BitReader(data[at + _SURVEYED.size : at + step])
            epoch, sequence = _SURVEYED.unpack_from(data, at)
            readings[epoch, sequence] = [read_reading(reader) for _ in range(regions)]
        return cls(_CURSOR.unpack_from(data)[0], readings)


Reply = Standing | Piece
_REPLIES: dict[bytes, type[Reply]] = {b"\x01": Standing, b"\x02": Piece}


def write_reply(reply: Reply) -> bytes:
    """For MQTT's heartbeat topic, where the first byte tells it from a heartbeat."""
    return next(mark for mark, each in _REPLIES.items() if each is type(reply)) + reply.to_bytes()


def read_reply(data: bytes) -> Reply | None:
    return _REPLIES[data[:1]].from_bytes(data[1:]) if data[:1] in _REPLIES else None
