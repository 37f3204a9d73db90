"""What every way of sensing offers, and a packet as it has been read."""

import abc
import dataclasses
from collections.abc import Callable, Hashable
from typing import ClassVar

import numpy as np

from node.packets import trailer
from node.packets.bits import BitReader
from node.packets.header import WITH_TRAILER, Header, payload_bits
from node.packets.trailer import CropReport, Share
from node.settings import Sensing


@dataclasses.dataclass(frozen=True, eq=False)
class Packet:
    """One packet of a picture, as `parse` gives it."""

    way: "type[Way]"
    """The way of sensing that wrote it."""
    header: Header
    """The picture's size, and the packet's place."""
    plan: Hashable
    """How the measurements were made. Each way has its own class for it."""
    payload: np.ndarray
    """The measurements' bits."""
    length: int
    """In bytes, without a trailer."""
    crop: CropReport | None = None
    """The crop readings that it carries."""

    @property
    def counter(self) -> int:
        return self.header.counter

    @property
    def index(self) -> int:
        return self.header.index

    @property
    def count(self) -> int:
        return self.header.count

    @property
    def size(self) -> tuple[int, int]:
        return self.header.size

    @property
    def frame_key(self) -> Hashable:
        """What all packets of a frame have in common."""
        return dataclasses.replace(self.header, index=0), self.way.common(self)


class Way(abc.ABC):
    """The class reads packets, and an instance writes one camera's.

    `encode` and `read` put crop readings in a trailer. A way that does otherwise overrides both.
    """

    packet_types: ClassVar[tuple[int, ...]]
    """The first four bits of its packets: three of the format, and one more."""
    any_shape: ClassVar[bool] = True
    """Whether it does as well on a picture of one shape as of another."""
    builds_on_earlier: ClassVar[bool] = True
    """Whether a frame gains from being decoded after those before it."""

    count: int
    """Packets a frame, with no crop readings."""
    length: int
    """The most bytes in each."""

    def __init__(self, sensing: Sensing, state: bytes) -> None:
        self.sensing, self.state = sensing, state

    @staticmethod
    @abc.abstractmethod
    def suits(sensing: Sensing) -> bool: ...

    @staticmethod
    @abc.abstractmethod
    def fit(sensing: Sensing, room: Callable[[int], int], most: Callable[[int], int]) -> Sensing:
        """`sensing` on a thin link.

        `room` gives the bytes that a packet gets, for those wanted. `most` gives how many
        packets of a length a frame may take.
        """

    def encode(self, picture: np.ndarray, counter: int, crop: CropReport | None) -> list[bytes]:
        share = self.share(len(crop.regions)) if crop else None
        if not (crop and share):
            return self.write(picture, counter, self.length)
        packets = self.write(picture, counter, self.length - share.bytes)
        return [trailer.attach(packet, crop, share) for packet in packets]

    def share(self, regions: int) -> Share | None:
        """How the readings of so many regions fit into a frame's packets."""
        return Share.fit(regions, self.count, self.length)

    @abc.abstractmethod
    def write(self, picture: np.ndarray, counter: int, length: int) -> list[bytes]:
        """The picture's measurements, in packets of at most `length` bytes."""

    @classmethod
    def read(cls, body: bytes) -> Packet:
        """`body` is a packet without its check byte. Raises only `PacketError`."""
        sent, crop = len(body) + 1, None
        if body[0] >> 5 == WITH_TRAILER:
            body, crop = trailer.detach(body, Header.read(BitReader(body)))
        reader, length = BitReader(body), len(body) + 1
        header = Header.read(reader)
        plan = cls.read_plan(reader, header, length, sent)
        return Packet(cls, header, plan, payload_bits(body, reader), length, crop)

    @staticmethod
    @abc.abstractmethod
    def read_plan(reader: BitReader, header: Header, length: int, sent: int) -> Hashable:
        """`length` is the packet's without its trailer, and `sent` with it."""

    @staticmethod
    @abc.abstractmethod
    def common(packet: Packet) -> Hashable:
        """What all packets of a frame have in common, besides their header."""

    @staticmethod
    def part(packet: Packet) -> Hashable:
        """A frame's packets of the same part have the same plan."""
        return None
