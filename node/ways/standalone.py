"""What dense and shaped sensing share: each packet can be read alone, with its crop readings."""

import abc
from collections.abc import Hashable, Sequence

import numpy as np

from node.packets import trailer
from node.packets.bits import BitReader
from node.packets.header import COUNTER_PERIOD, WITH_TRAILER, Header, payload_bits, unseal
from node.packets.trailer import CropReport, Share
from node.ways.base import FrameFacts, Packet, Way


class Standalone(Way):
    def encode(self, picture: np.ndarray, frame: int, crop: CropReport | None) -> list[bytes]:
        counter = frame % COUNTER_PERIOD
        share = self.share(len(crop.regions)) if crop else None
        if not (crop and share):
            return self.write(picture, counter, self.length)
        packets = self.write(picture, counter, self.length - share.bytes)
        return [trailer.attach(packet, crop, share) for packet in packets]

    def regions_a_frame(self, regions: int) -> int:
        share = self.share(regions)
        return min(regions, share.each * self.count) if share else 0

    def bytes_of_readings(self, regions: int) -> int:
        return share.bytes if (share := self.share(regions)) else 0

    def share(self, regions: int) -> Share | None:
        """How the readings of so many regions fit into a frame's packets."""
        return Share.fit(regions, self.count, self.length)

    @abc.abstractmethod
    def write(self, picture: np.ndarray, counter: int, length: int) -> list[bytes]:
        """The picture's measurements, in packets of at most `length` bytes."""

    @classmethod
    def describe(cls, packets: Sequence[bytes]) -> FrameFacts:
        read = list(map(cls.read, packets))
        return FrameFacts(read[0].size, CropReport.join([each.crop for each in read if each.crop]))

    @classmethod
    def read(cls, data: bytes) -> Packet:
        body, sent, crop = unseal(data), len(data), None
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
