"""A binary range coder.

`Writer` and `Reader` have the same methods, and each method returns the value that it coded. So
one function states a piece of syntax for both ends: a reader ignores the values that it is given.
"""

import copy
import math
from abc import ABC, abstractmethod

import numpy as np

from node.changes import tables
from node.errors import PacketError

CERTAIN = 1 << 16
"""Chances are whole numbers from 1 to one less than this."""
CLOSING_BITS = 2
"""The most that a finished stream takes beyond `Writer.spent`."""

_RANGE_BYTES = 6
_FULL = 1 << 8 * _RANGE_BYTES
_LOW = _FULL >> 8
_PRIOR_WEIGHT = 24  # A context's fitted chance counts for as much as this many flags.
_MAX_EXPONENT = 24
_WORD = 16


class Coder(ABC):
    """What both ends share: flags whose chances adapt, and numbers made of flags."""

    def __init__(self) -> None:
        self.seen: dict[str, tuple[int, int]] = {}
        """For each context: how many flags were set, and how many there were."""

    @abstractmethod
    def choice(self, chance: int, bit: bool) -> bool:
        """A bit that is set with the given chance."""

    @abstractmethod
    def classes(self, odds: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Each value in unary, with the chances in row `odds` of the class table."""

    @abstractmethod
    def plain(self, bits: np.ndarray) -> np.ndarray:
        """Bits that are as likely set as clear."""

    def flag(self, context: str, bit: bool) -> bool:
        ones, count = self.seen.get(context, (0, 0))
        prior = tables.priors().get(context, CERTAIN // 2)
        chance = (prior * _PRIOR_WEIGHT + ones * CERTAIN) // (_PRIOR_WEIGHT + count)
        bit = self.choice(max(chance, 1), bit)
        self.seen[context] = ones + bit, count + 1
        return bit

    def fixed(self, value: int, width: int) -> int:
        """A whole number of `width` binary digits, each as likely set as clear."""
        result = 0
        for place in reversed(range(width)):
            result = 2 * result + self.choice(CERTAIN // 2, bool(value >> place & 1))
        return result

    def among(self, context: str, value: int, count: int) -> int:
        """One of `count` values, in unary."""
        for place in range(count - 1):
            if not self.flag(f"{context}.{place}", value > place):
                return place
        return count - 1

    def number(self, context: str, value: int) -> int:
        """From 0 up: how many binary digits follow the first of value + 1, and then those."""
        digits = self.among(context, (value + 1).bit_length() - 1, _MAX_EXPONENT)
        return (1 << digits) + self.fixed(value + 1, digits) - 1

    def signed(self, context: str, value: int, limit: int) -> int:
        if not self.flag(context, value != 0):
            return 0
        size = self.number(context, max(abs(value) - 1, 0)) + 1
        if size > limit:
            raise PacketError(f"it is damaged: a number in it is out of range ({context})")
        return -size if self.choice(CERTAIN // 2, value < 0) else size


class Writer(Coder):
    """Only counts bits until `finish`, so that trials are cheap."""

    def __init__(self) -> None:
        super().__init__()
        self.spent = 0.0
        self._queue: list[tuple] = []

    def fork(self) -> "Writer":
        other = copy.copy(self)
        other.seen, other._queue = dict(self.seen), list(self._queue)
        return other

    def choice(self, chance: int, bit: bool) -> bool:
        self.spent -= math.log2((chance if bit else CERTAIN - chance) / CERTAIN)
        self._queue.append((_Interval.choice, chance, bit))
        return bool(bit)

    def classes(self, odds: np.ndarray, values: np.ndarray) -> np.ndarray:
        self.spent += float(tables.class_bits()[odds, values].sum())
        self._queue.append((_Interval.classes, odds, values))
        return values

    def plain(self, bits: np.ndarray) -> np.ndarray:
        self.spent += len(bits)
        self._queue.append((_Interval.plain, bits))
        return bits

    def finish(self) -> np.ndarray:
        """The stream's bits. It reads the same with zeros after it."""
        interval = _Interval()
        for narrow, *arguments in self._queue:
            narrow(interval, *arguments)
        return interval.bits()


class _Interval:
    """The numbers that stand for all that was written so far. A set bit takes the upper part."""

    def __init__(self) -> None:
        self._digits: list[int] = []
        self._low = 0
        self._range = _FULL

    def choice(self, chance: int, bit: bool) -> None:
        split = self._range * (CERTAIN - chance) >> 16
        self._narrow(*((split, self._range - split) if bit else (0, split)))

    def classes(self, odds: np.ndarray, values: np.ndarray) -> None:
        rows = tables.class_chances()
        for row, value in zip(odds.ravel().tolist(), values.ravel().tolist(), strict=True):
            # Nearly all cells are of class 0, so that case makes no call.
            if not value and (split := self._range * (CERTAIN - rows[row][0]) >> 16) >= _LOW:
                self._range = split
                continue
            for place, chance in enumerate(rows[row][: value + 1]):
                self.choice(chance, value > place)

    def plain(self, bits: np.ndarray) -> None:
        words = np.frombuffer(np.packbits(bits).tobytes() + b"\0", ">u2", -(-len(bits) // _WORD))
        for word, width in zip(words.tolist(), _word_widths(len(bits)), strict=True):
            part = self._range >> width
            self._narrow((word >> _WORD - width) * part, part)

    def bits(self) -> np.ndarray:
        spare = self._range.bit_length() - 1
        last = -(-self._low >> spare) << spare
        # A digit may have overflowed into the one before it.
        digits = np.array(self._digits, np.int64)
        carries, kept = (int.from_bytes(d.astype("u1").tobytes()) for d in np.divmod(digits, 256))
        value = (256 * carries + kept) * _FULL + last
        length = len(digits) + _RANGE_BYTES
        return np.unpackbits(np.frombuffer(value.to_bytes(length), "u1"), count=8 * length - spare)

    def _narrow(self, start: int, width: int) -> None:
        self._low += start
        while width < _LOW:
            digit, rest = divmod(self._low, _LOW)
            self._digits.append(digit)
            self._low, width = rest << 8, width << 8
        self._range = width


class Reader(Coder):
    """Reads the stream `data`, and raises `PacketError` if the frame needs more than it holds."""

    def __init__(self, data: bytes) -> None:
        super().__init__()
        self._bytes = iter(data + bytes(_RANGE_BYTES))
        self._value, self._range = 0, 1
        self._narrow(0, 1, _FULL)

    def choice(self, chance: int, bit: bool) -> bool:
        split = self._range * (CERTAIN - chance) >> 16
        bit = self._value >= split
        self._narrow(*((split, self._range - split) if bit else (0, split)))
        return bit

    def classes(self, odds: np.ndarray, values: np.ndarray) -> np.ndarray:
        rows, found = tables.class_chances(), np.zeros(odds.size, np.intp)
        for cell, row in enumerate(odds.ravel().tolist()):
            split = self._range * (CERTAIN - rows[row][0]) >> 16
            if self._value < split >= _LOW:
                self._range = split
                continue
            value = 0
            while value < tables.MAX_CLASS and self.choice(rows[row][value], False):
                value += 1
            found[cell] = value
        return found.reshape(odds.shape)

    def plain(self, bits: np.ndarray) -> np.ndarray:
        words = []
        for width in _word_widths(len(bits)):
            part = self._range >> width
            word = self._value // part
            if word >> width:
                raise PacketError("it is damaged: no node writes these measurements")
            self._narrow(word * part, part)
            words.append(word << _WORD - width)
        return np.unpackbits(np.array(words, ">u2").view(np.uint8), count=len(bits))

    def _narrow(self, start: int, width: int, least: int = _LOW) -> None:
        self._value -= start
        while width < least:
            byte = next(self._bytes, None)
            if byte is None:
                raise PacketError("it is damaged: it ends before its picture does")
            self._value, width = self._value << 8 | byte, width << 8
        self._range = width


def _word_widths(count: int) -> list[int]:
    return [min(_WORD, count - start) for start in range(0, count, _WORD)]
