"""A change frame's packets, and the summary that its bits start with."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from node.crop import MAX_REGIONS
from node.errors import PacketError
from node.packets import header, limits, trailer
from node.packets.bits import BitReader, BitWriter
from node.packets.header import CHECK_BITS, COUNTER_PERIOD
from node.packets.trailer import CropReport

FORMAT = 3

_ERROR_BITS = 9
_ERROR_STEPS = 8  # in a decibel
_MAX_DISTANCE = 1 << 63
_SUMMARY_BYTES = 400  # more than the longest takes


@dataclasses.dataclass(frozen=True, eq=False)
class Part:
    """One packet of a change frame."""

    counter: int
    """The frame's number, modulo 256."""
    count: int
    """How many packets the frame has."""
    index: int
    """Which of them this is."""
    bits: np.ndarray
    """Its share of the frame's bits."""


@dataclasses.dataclass(frozen=True)
class Summary:
    """What a frame says of itself. It can be read without any reference."""

    size: tuple[int, int]
    """Width and height."""
    counter: int
    """The frame's number, modulo 256."""
    distances: tuple[int, ...]
    """How many frames back each reference is. The nearest comes first."""
    check: int
    """Stands for the references' contents."""
    psnr: float
    """Of the decoded picture against the node's original, in dB."""
    crop: CropReport | None
    """The readings that the frame carries."""

    def write(self, regions: int) -> BitWriter:
        """`regions` is how many of the regions' readings there is room for."""
        writer = BitWriter()
        header.write_size(writer, self.size)
        writer.write(len(self.distances), 2)
        for nearer, distance in zip((0, *self.distances), self.distances, strict=False):
            writer.write_golomb(distance - nearer - 1, 2 * bool(nearer))
        if self.distances:
            writer.write(self.check, 16)
        writer.write(min(round(self.psnr * _ERROR_STEPS), (1 << _ERROR_BITS) - 1), _ERROR_BITS)
        writer.write(self.crop is not None, 1)
        if self.crop:
            _write_crop(writer, self.crop, self.counter, regions)
        return writer

    @classmethod
    def read(cls, reader: BitReader, counter: int) -> "Summary":
        size, distances = header.read_size(reader), [0]
        for _ in range(reader.read(2)):
            distances.append(distances[-1] + 1 + reader.read_golomb(2 * bool(distances[-1])))
        if distances[-1] >= _MAX_DISTANCE:
            raise PacketError("it refers to a frame further back than any can be")
        check = reader.read(16) if distances[-1] else 0
        psnr = reader.read(_ERROR_BITS) / _ERROR_STEPS
        crop = _read_crop(reader, counter) if reader.read(1) else None
        return cls(size, counter, tuple(distances[1:]), check, psnr, crop)


def is_change_packet(packet: bytes) -> bool:
    """By its format number alone."""
    return bool(packet) and packet[0] >> 5 == FORMAT


def parse(packet: bytes) -> Part:
    """Read and check one packet. Raises only `PacketError`, whatever the bytes."""
    body = header.unseal(packet, (FORMAT,))
    reader = BitReader(body)
    reader.read(3)
    return Part(*header.read_place(reader), header.payload_bits(body, reader))


def summarise(packets: Iterable[bytes]) -> Summary:
    """Of a whole frame, whose packets may come in any order and more than once."""
    return join(packets)[0]


def named_by(packets: Iterable[bytes], frame: int) -> list[int]:
    """The numbers of the frames that frame number `frame` refers to."""
    return [frame - distance for distance in summarise(packets).distances]


def join(packets: Iterable[bytes]) -> tuple[Summary, bytes]:
    """A frame's summary, and the range-coded stream that follows it."""
    distinct = set(packets)
    if sum(map(len, distinct)) > limits.MAX_FRAME_BYTES:
        raise PacketError(f"it has more than {limits.MAX_FRAME_BYTES} bytes")
    parts = sorted(map(parse, distinct), key=lambda part: part.index)
    places = [(part.counter, part.count, part.index) for part in parts]
    if len({place[:2] for place in places}) > 1 or len(set(places)) < len(places):
        raise PacketError("its packets are of more than one frame")
    if not parts or len(parts) < parts[0].count:
        raise PacketError("it lacks packets, and a change frame needs them all")
    bits = np.concatenate([part.bits for part in parts])
    start = np.packbits(bits[: 8 * _SUMMARY_BYTES]).tobytes()
    reader = BitReader(start)
    summary = Summary.read(reader, parts[0].counter)
    return summary, np.packbits(bits[8 * len(start) - reader.left :]).tobytes()


def room(count: int, length: int) -> int:
    """The bits of a frame that `count` packets of `length` bytes can hold."""
    return count * (8 * length - CHECK_BITS - _head(0, count, 0).length)


def split(bits: np.ndarray, frame: int, length: int) -> list[bytes]:
    """The fewest packets of at most `length` bytes that hold `bits`."""
    count = -(-len(bits) // room(1, length))
    while room(count, length) < len(bits):
        count += 1
    each = room(count, length) // count
    return [
        header.seal(_head(frame, count, index).bits(), bits[index * each : (index + 1) * each])
        for index in range(count)
    ]


def regions_that_fit(regions: int, bits: int) -> int:
    """Readings take at most a quarter of a frame's bits. Regions that do not fit take turns."""
    return max(0, min(regions, (bits // 4 - 2 * trailer.READING_BITS) // trailer.READING_BITS))


def _head(frame: int, count: int, index: int) -> BitWriter:
    writer = BitWriter()
    writer.write(FORMAT, 3)
    header.write_place(writer, frame % COUNTER_PERIOD, count, index)
    return writer


def _write_crop(writer: BitWriter, report: CropReport, counter: int, sent: int) -> None:
    trailer.write_reading(writer, report.frame)
    writer.write(report.all_shown, 1)
    writer.write_golomb(sent)
    if sent:
        writer.write_golomb(len(report.regions) - sent)
        writer.write(report.roster, 16)
    for place in _turns(counter, sent, len(report.regions)):
        trailer.write_reading(writer, report.regions[place])


def _read_crop(reader: BitReader, counter: int) -> CropReport:
    frame, all_shown = trailer.read_reading(reader), bool(reader.read(1))
    sent = reader.read_golomb()
    regions, roster = (sent + reader.read_golomb(), reader.read(16)) if sent else (0, 0)
    if regions > MAX_REGIONS:
        raise PacketError(f"it declares more than {MAX_REGIONS} regions")
    readings = {place: trailer.read_reading(reader) for place in _turns(counter, sent, regions)}
    return CropReport(frame, readings, roster, all_shown)


def _turns(counter: int, sent: int, regions: int) -> list[int]:
    return [(counter * sent + step) % regions for step in range(sent)]
