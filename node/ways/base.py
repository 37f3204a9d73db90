"""What every way of sensing offers, and a packet as it has been read."""

import abc
import dataclasses
from collections.abc import Callable, Hashable, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from node.packets.header import Header
from node.packets.trailer import CropReport
from node.settings import Sensing


@dataclasses.dataclass(frozen=True, eq=False)
class Packet:
    """One packet of a picture, as `parse` gives it."""

    way: "type[Way]"
    """The way of sensing that wrote it."""
    header: Header
    """The packet's place, and the picture's size. A change frame's packets give that as 0 by 0."""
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


class FrameFacts(NamedTuple):
    """What a frame's packets say between them, before it is decoded."""

    size: tuple[int, int]
    crop: CropReport | None


class Way(abc.ABC):
    """The class reads packets, and an instance writes one camera's."""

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
        self.sensing = sensing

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

    @abc.abstractmethod
    def encode(self, picture: np.ndarray, frame: int, crop: CropReport | None) -> list[bytes]: ...

    def confirm(self, frame: int) -> None:  # noqa: B027 (most ways have no use for it)
        """The station has this frame."""

    def state(self) -> bytes:
        """What it takes to go on after a restart."""
        return b""

    @abc.abstractmethod
    def regions_a_frame(self, regions: int) -> int:
        """How many of so many regions' readings a frame has room for."""

    @abc.abstractmethod
    def bytes_of_readings(self, regions: int) -> int:
        """How much of each packet the crop readings take."""

    @classmethod
    @abc.abstractmethod
    def read(cls, data: bytes) -> Packet:
        """Raises only `PacketError`."""

    @classmethod
    @abc.abstractmethod
    def describe(cls, packets: Sequence[bytes]) -> FrameFacts:
        """Raises only `PacketError`."""

    @staticmethod
    @abc.abstractmethod
    def common(packet: Packet) -> Hashable:
        """What all packets of a frame have in common, besides their header."""

    @staticmethod
    def part(packet: Packet) -> Hashable:
        """A frame's packets of the same part have the same plan."""
        return None
