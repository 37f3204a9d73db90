"""What every packet of a shaped frame repeats, so that each can be read alone."""

import dataclasses
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from node.errors import PacketError
from node.packets.bits import BitReader, BitWriter
from node.packets.header import Header
from node.sensing.allocation import GAIN_DB
from node.sensing.bands import band_edges
from node.sensing.colour_axes import MAX_TILT, ColourAxes
from node.sensing.erasure import MAX_SHARDS

MAX_GAIN = 39
STRIDES = (1, 2, 4, 8)

_ZERO_GAIN = 4  # the gain that stands for a deviation of one grey level


def mean_bits(frame_bytes: int) -> int:
    return 6 if frame_bytes < 150 else 7 if frame_bytes < 600 else 8


def to_gain(variance: np.ndarray) -> np.ndarray:
    return 10 * np.log10(variance + 1e-9) / GAIN_DB + _ZERO_GAIN


def to_variance(gain: np.ndarray) -> np.ndarray:
    return 10 ** ((gain - _ZERO_GAIN) * GAIN_DB / 10)


@dataclasses.dataclass(frozen=True)
class ShapedPlan:
    schedule: int
    parity: int
    mean_bits: int
    means: tuple[int, ...]
    axes: ColourAxes
    stride: int
    knots: tuple[tuple[int, ...], ...]  # for each plane, the gain of every `stride`th band

    @property
    def mean_colour(self) -> np.ndarray:
        """Red, green and blue, in grey levels."""
        return np.array(self.means) * 255 / ((1 << self.mean_bits) - 1)

    def gains(self, band_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The plane, band and gain of each band that is described, plane by plane."""
        described = [
            (plane, band, knots[band // self.stride] - band % self.stride)
            for plane, knots in enumerate(self.knots)
            for band in range(min(band_count, len(knots) * self.stride))
        ]
        planes, bands, gains = np.array(described, int).reshape(-1, 3).T
        return planes, bands, gains

    def write(self, header: Header) -> BitWriter:
        """The header and the plan."""
        writer = header.write()
        writer.write(self.schedule, 2)
        if header.count > 1:
            writer.write_golomb(self.parity)
        writer.write(*self._picture_fields)
        return writer

    @cached_property
    def _picture_fields(self) -> tuple[int, int]:
        writer = BitWriter()
        for mean in self.means:
            writer.write(mean, self.mean_bits)
        writer.write_signed(self.axes.red, 1)
        writer.write_signed(self.axes.green, 1)
        writer.write(self.axes.turn, 2)
        writer.write_golomb(STRIDES.index(self.stride))
        for plane, knots in enumerate(self.knots):
            writer.write_golomb(len(knots), 2 if plane else 4)
            for place, knot in enumerate(knots):
                expected, order = _expected_knot(self.knots[0], knots[:place], plane, self.stride)
                writer.write_signed(knot - expected, order)
        return writer.value, writer.length

    @classmethod
    def read(cls, reader: BitReader, header: Header, length: int) -> "ShapedPlan":
        schedule = reader.read(2)
        parity = reader.read_golomb() if header.count > 1 else 0
        if parity >= header.count or (parity and header.count > MAX_SHARDS):
            raise PacketError(f"it declares {parity} parity packets among {header.count}")
        width = mean_bits(length * header.count)
        means = tuple(reader.read(width) for _ in range(3))
        axes = ColourAxes(reader.read_signed(1), reader.read_signed(1), reader.read(2))
        spacing = reader.read_golomb()
        if max(abs(axes.red), abs(axes.green)) > MAX_TILT or spacing >= len(STRIDES):
            raise PacketError("its colour axes or its stride are out of range")
        stride = STRIDES[spacing]
        planes: list[list[int]] = [[], [], []]
        for plane, knots in enumerate(planes):
            count = reader.read_golomb(2 if plane else 4)
            if (count - 1) * stride >= len(band_edges(header.size)) - 1:
                raise PacketError("it describes more bands than its picture has")
            for _ in range(count):
                expected, order = _expected_knot(planes[0], knots, plane, stride)
                knots.append(expected + reader.read_signed(order))
                if not 0 <= knots[-1] <= MAX_GAIN:
                    raise PacketError("a band's gain is out of range")
        return cls(schedule, parity, width, means, axes, stride, tuple(map(tuple, planes)))


def _expected_knot(
    first_plane: Sequence[int],
    earlier: Sequence[int],
    plane: int,
    stride: int,
) -> tuple[int, int]:
    """The value that a knot is sent as a difference from, and the order of that code."""
    if earlier:
        return earlier[-1] - stride + 1, 1
    return (first_plane[0] - 3, 2) if plane and first_plane else (21, 2)
