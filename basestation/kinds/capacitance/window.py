"""The sliding window: the readings just before a batch, if nothing is missing in between."""

import dataclasses
import struct

import numpy as np

from basestation.ect.cleaning import WINDOW
from basestation.kinds.base import Frame

_VERSION = 1
_HEADER = struct.Struct("<BqqH")


@dataclasses.dataclass(frozen=True)
class Window:
    epoch: int = 0
    sequence: int = -2
    readings: np.ndarray = dataclasses.field(default_factory=lambda: np.empty((0, 1)))
    """[frames, pairs], not normalised, so that they outlast a change of calibration."""

    def before(self, frame: Frame, pairs: int) -> np.ndarray:
        follows = (frame.epoch, frame.sequence - 1) == (self.epoch, self.sequence)
        fits = self.readings.shape[1] == pairs
        return self.readings if follows and fits else np.empty((0, pairs))

    def after(self, frame: Frame, readings: np.ndarray) -> "Window":
        joined = np.vstack([self.before(frame, readings.shape[1]), readings[1 - WINDOW :]])
        return Window(frame.epoch, frame.sequence, joined[1 - WINDOW :])

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(_VERSION, self.epoch, self.sequence, self.readings.shape[1])
        return header + self.readings.astype("<f8").tobytes()

    @classmethod
    def from_bytes(cls, data: bytes | None) -> "Window":
        if not data or data[0] != _VERSION:
            return cls()
        _, epoch, sequence, pairs = _HEADER.unpack_from(data)
        readings = np.frombuffer(data, "<f8", offset=_HEADER.size)
        return cls(epoch, sequence, readings.reshape(-1, pairs))
