"""Bit fields, most significant bit first."""

import numpy as np

from node.errors import PacketError


class BitWriter:
    def __init__(self) -> None:
        self.value = 0
        self.length = 0

    def write(self, value: int, width: int) -> None:
        self.value = self.value << width | value
        self.length += width

    def write_golomb(self, value: int, order: int = 0) -> None:
        """An exponential-Golomb code: short for small values."""
        shifted = value + (1 << order)
        self.write(shifted, 2 * shifted.bit_length() - order - 1)

    def write_signed(self, value: int, order: int = 0) -> None:
        """Folds 0, -1, 1, -2 … onto 0, 1, 2, 3 …"""
        self.write_golomb(2 * value if value >= 0 else -2 * value - 1, order)

    def bits(self) -> np.ndarray:
        return np.frombuffer(f"{self.value:0{self.length}b}".encode(), np.uint8) & 1


class BitReader:
    def __init__(self, data: bytes) -> None:
        self._value = int.from_bytes(data)
        self.left = 8 * len(data)

    def read(self, width: int) -> int:
        if width > self.left:
            raise PacketError("the packet ends inside its header")
        self.left -= width
        return self._value >> self.left & ((1 << width) - 1)

    def read_golomb(self, order: int = 0) -> int:
        width = order
        while not self.read(1):
            width += 1
        return (1 << width | self.read(width)) - (1 << order)

    def read_signed(self, order: int = 0) -> int:
        folded = self.read_golomb(order)
        return -(folded + 1) // 2 if folded & 1 else folded // 2


def pack_codes(codes: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Codes of 0 to 8 bits each, end to end, as an array of bits."""
    return np.unpackbits(codes.astype(np.uint8)[:, None], axis=1)[_used(widths)]


def unpack_codes(bits: np.ndarray, widths: np.ndarray) -> np.ndarray:
    spread = np.zeros((len(widths), 8), np.uint8)
    spread[_used(widths)] = bits[: widths.sum()]
    return np.packbits(spread, axis=1)[:, 0].astype(np.intp)


def _used(widths: np.ndarray) -> np.ndarray:
    return np.arange(8, 0, -1) <= widths[:, None]
