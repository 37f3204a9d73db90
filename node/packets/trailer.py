"""Crop readings at the end of a picture packet. See docs/protocol.md."""

import dataclasses
from binascii import crc_hqx
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from PIL import Image

from node import crop
from node.crop import Area, Reading
from node.crop.leaves import Taught
from node.errors import PacketError
from node.packets.bits import BitReader, BitWriter
from node.packets.header import WITH_TRAILER, Header, with_check_byte
from node.packets.limits import MIN_PACKET_BYTES

READING_BITS = 32

_READING_BYTES = READING_BITS // 8
_REGIONS_HEAD_BYTES = 3
_FIELDS = (("cover", 9, 100), ("gcc", 12, 1), ("brightness", 10, 255))  # bits, and highest value


def roster_of(names: Sequence[str]) -> int:
    """What stands for a node's region names in its packets."""
    return crc_hqx("\n".join(names).encode(), 0xFFFF)


def shows_all(original: tuple[int, int], sent: tuple[int, int]) -> bool:
    """Whether a picture of one size loses no edge when it is sent at another."""
    return abs(original[0] * sent[1] / (original[1] * sent[0]) - 1) < 0.02


@dataclasses.dataclass(frozen=True)
class CropReport:
    """A picture's readings, or those of them that a packet carries."""

    frame: Reading
    """Of the whole picture."""
    regions: dict[int, Reading] = dataclasses.field(default_factory=dict)
    """By place in the roster."""
    roster: int = 0
    """What stands for the regions' names."""
    all_shown: bool = False
    """Whether the picture that is sent shows all that was measured, with no side cut off."""

    @classmethod
    def of(
        cls,
        image: Image.Image,
        regions: Mapping[str, Area],
        size: tuple[int, int],
        leaf: Taught | None = None,
    ) -> "CropReport":
        """`image` is at full resolution, and `size` is what it is sent at."""
        readings = dict(enumerate(crop.measure(image, area, leaf) for area in regions.values()))
        return cls(
            crop.measure(image, leaf=leaf),
            readings,
            roster_of(list(regions)),
            shows_all(image.size, size),
        )

    @classmethod
    def join(cls, parts: Sequence["CropReport"]) -> "CropReport | None":
        """What a frame's packets carry between them."""
        regions = {place: reading for part in parts for place, reading in part.regions.items()}
        return dataclasses.replace(parts[0], regions=regions) if parts else None


class Share(NamedTuple):
    """How many of a node's regions go in each packet."""

    regions: int
    each: int

    @classmethod
    def fit(cls, regions: int, packets: int, length: int) -> "Share | None":
        """Readings take at most half of a packet. None if even the frame's has no room."""
        room = min(length // 2, length - MIN_PACKET_BYTES) - cls(0, 0).bytes
        if room < 0:
            return None
        each = min(-(-regions // packets), max(0, room - _REGIONS_HEAD_BYTES) // _READING_BYTES)
        return cls(regions if each else 0, each)

    @property
    def bytes(self) -> int:
        return 1 + _READING_BYTES * (1 + self.each) + _REGIONS_HEAD_BYTES * bool(self.regions)

    def places(self, header: Header) -> list[int]:
        """Regions take turns from packet to packet, and so from frame to frame."""
        first = (header.counter * header.count + header.index) * self.each
        return [(first + step) % self.regions for step in range(self.each)]


def attach(packet: bytes, report: CropReport, share: Share) -> bytes:
    header, writer = Header.read(BitReader(packet)), BitWriter()
    for reading in [report.frame, *(report.regions[place] for place in share.places(header))]:
        write_reading(writer, reading)
    if share.regions:
        writer.write(report.roster, 16)
        writer.write(share.each, 8)
    writer.write(128 * report.all_shown + share.regions, 8)
    first = bytes([WITH_TRAILER << 5 | packet[0] & 31])
    return with_check_byte(first + packet[1:-1] + writer.value.to_bytes(share.bytes))


def detach(body: bytes, header: Header) -> tuple[bytes, CropReport]:
    """A packet's body without its trailer, and what the trailer holds."""
    all_shown, regions = divmod(body[-1], 128)
    share = Share(regions, body[-2] if regions else 0)
    if share.bytes >= len(body) or not bool(regions) <= share.each <= regions <= crop.MAX_REGIONS:
        raise PacketError("its crop readings do not fit it")
    reader = BitReader(body[-share.bytes :])
    frame = read_reading(reader)
    readings = {place: read_reading(reader) for place in share.places(header)}
    roster = reader.read(16) if regions else 0
    return body[: -share.bytes], CropReport(frame, readings, roster, bool(all_shown))


def write_reading(writer: BitWriter, reading: Reading) -> None:
    for name, bits, highest in _FIELDS:
        writer.write(round(getattr(reading, name) / highest * ((1 << bits) - 1)), bits)
    writer.write(reading.burnt, 1)


def read_reading(reader: BitReader) -> Reading:
    cover, gcc, level = (reader.read(bits) * top / ((1 << bits) - 1) for _, bits, top in _FIELDS)
    return Reading(cover, gcc, level, bool(reader.read(1)))
