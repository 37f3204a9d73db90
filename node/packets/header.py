"""The fields that every packet starts with, and the check byte that it ends with."""

import dataclasses
from binascii import crc_hqx

import numpy as np

from node.errors import PacketError
from node.packets import limits
from node.packets.bits import BitReader, BitWriter

VERSION = 1
WITH_TRAILER = 2
"""The format of a packet that is as in format 1, and ends with crop readings."""
COUNTER_PERIOD = 256
CHECK_BITS = 8

_SIZES = [(64, 64), (32, 32), (128, 128), (256, 256), (128, 96), (320, 240), (640, 480)]
_OTHER_SIZE = 7


@dataclasses.dataclass(frozen=True)
class Header:
    shaped: bool
    size: tuple[int, int]
    counter: int
    count: int
    index: int = 0

    def write(self) -> BitWriter:
        writer = BitWriter()
        writer.write(VERSION, 3)
        writer.write(self.shaped, 1)
        write_size(writer, self.size)
        write_place(writer, self.counter, self.count, self.index)
        return writer

    @classmethod
    def read(cls, reader: BitReader) -> "Header":
        reader.read(3)  # `unseal` has checked the version
        return cls(bool(reader.read(1)), read_size(reader), *read_place(reader))


def write_size(writer: BitWriter, size: tuple[int, int]) -> None:
    if size in _SIZES:
        writer.write(_SIZES.index(size), 3)
    else:
        writer.write(_OTHER_SIZE, 3)
        for side in size:
            writer.write(side, 10)


def read_size(reader: BitReader) -> tuple[int, int]:
    profile = reader.read(3)
    size = (reader.read(10), reader.read(10)) if profile == _OTHER_SIZE else _SIZES[profile]
    if not limits.size_is_allowed(size):
        raise PacketError(f"it declares {size[0]}x{size[1]}; a picture has {limits.SIZE_RULE}")
    return size


def write_place(writer: BitWriter, counter: int, count: int, index: int) -> None:
    writer.write(counter, 8)
    writer.write_golomb(count - 1)
    writer.write(index, (count - 1).bit_length())


def read_place(reader: BitReader) -> tuple[int, int, int]:
    """The frame's counter, how many packets it has, and which of them this is."""
    counter = reader.read(8)
    count = reader.read_golomb() + 1
    if count > limits.MAX_FRAME_PACKETS:
        raise PacketError(f"it declares more than {limits.MAX_FRAME_PACKETS} packets a frame")
    index = reader.read((count - 1).bit_length())
    if index >= count:
        raise PacketError(f"it declares itself packet {index + 1} of {count}")
    return counter, count, index


def seal(*parts: np.ndarray, length: int | None = None) -> bytes:
    """Join arrays of bits into a packet, padded to `length` bytes if that is given."""
    body = np.packbits(np.concatenate(parts)).tobytes().ljust((length or 1) - 1, b"\0")
    return with_check_byte(body)


def with_check_byte(body: bytes) -> bytes:
    return body + _check_byte(body)


def unseal(data: bytes, formats: tuple[int, ...] = (VERSION, WITH_TRAILER)) -> bytes:
    """The packet without its check byte."""
    if data[-1:] != _check_byte(data[:-1]):
        raise PacketError("it is damaged or cut short: its check byte does not match")
    return data[:-1]


def payload_bits(body: bytes, reader: BitReader) -> np.ndarray:
    """What `reader` has not yet read of `body`."""
    return np.unpackbits(np.frombuffer(body, np.uint8))[8 * len(body) - reader.left :]


def _check_byte(body: bytes) -> bytes:
    return bytes([crc_hqx(body, 0xFFFF) >> 8])
