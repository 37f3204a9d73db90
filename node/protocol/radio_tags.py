"""The four bytes before a picture packet on the air: which frame it is of, and how old."""

from typing import NamedTuple

from node.packets.bits import BitReader, BitWriter
from node.packets.header import COUNTER_PERIOD
from node.packets.limits import MIN_PACKET_BYTES

BARE_PORT = 70
PICTURE_PORT = 71
TAG_BYTES = 4
MIN_UPLINK_BYTES = TAG_BYTES + MIN_PACKET_BYTES

_EPOCH_BITS, _LAP_BITS, _EXPONENT_BITS, _AGE_BITS = 10, 9, 4, 8
EPOCHS = 1 << _EPOCH_BITS
SEQUENCES = COUNTER_PERIOD << _LAP_BITS
"""With the packet's own counter, a tag tells so many frames apart."""
_OLDEST = (1 << _AGE_BITS) - 1 << (1 << _EXPONENT_BITS) - 1


class Tag(NamedTuple):
    epoch: int
    lap: int
    """How often the packet's counter has wrapped."""
    age: float
    guessed: bool
    """Whether the age rests on a clock that may be wrong."""

    def to_bytes(self) -> bytes:
        age = min(round(self.age), _OLDEST)
        exponent = (max(age - 1, 0) // ((1 << _AGE_BITS) - 1)).bit_length()
        writer = BitWriter()
        writer.write(self.epoch % EPOCHS, _EPOCH_BITS)
        writer.write(self.lap % (1 << _LAP_BITS), _LAP_BITS)
        writer.write(self.guessed or self.age > _OLDEST, 1)
        writer.write(exponent, _EXPONENT_BITS)
        writer.write(round(age / (1 << exponent)), _AGE_BITS)
        return writer.value.to_bytes(TAG_BYTES)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Tag":
        read = BitReader(data).read
        epoch, lap, guessed, exponent = map(read, (_EPOCH_BITS, _LAP_BITS, 1, _EXPONENT_BITS))
        return cls(epoch, lap, read(_AGE_BITS) << exponent, bool(guessed))
