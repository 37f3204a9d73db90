"""How still a camera's scene has been, which decides how the next frame's bits are spent.

This only picks among ways of measuring. Every frame can be read without any other.
"""

import dataclasses
import struct

import numpy as np

from node.sensing.colour_axes import ColourAxes

_FORMAT = 1
_FIELDS = struct.Struct("<BBbbb")

_SAME_VIEW = 0.4
_BLEND = 0.3
# For schedules 1 to 3: the correlation with recent frames, and how many of those there must be.
_NEEDED = ((0.75, 1), (0.93, 4), (0.97, 8))
_AXES_HYSTERESIS = 0.25  # bits a coefficient; new axes blur what the station remembers


@dataclasses.dataclass(frozen=True)
class Steadiness:
    """The frames since the view last changed: their number, mean detail and colour axes."""

    age: int = 0
    detail: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0, np.float16))
    axes: ColourAxes = dataclasses.field(default_factory=ColourAxes)

    def advance(self, detail: np.ndarray, colours: np.ndarray) -> tuple[int, "Steadiness"]:
        """A frame's schedule, and the state after it, from its detail and colour covariance."""
        axes = ColourAxes.principal(colours)
        detail = detail / (np.linalg.norm(detail) + 1e-9)
        usual = self.detail.astype(float) if self.detail.shape == detail.shape else 0 * detail
        correlation = detail @ usual / (np.linalg.norm(usual) + 1e-9)
        if not correlation >= _SAME_VIEW:
            return 0, Steadiness(1, detail.astype(np.float16), axes)
        schedule = sum(correlation >= least and self.age >= age for least, age in _NEEDED)
        if self.axes.cost(colours) < axes.cost(colours) + _AXES_HYSTERESIS:
            axes = self.axes
        usual += _BLEND * (detail - usual)
        return int(schedule), Steadiness(min(self.age + 1, 255), usual.astype(np.float16), axes)

    def to_bytes(self) -> bytes:
        return _FIELDS.pack(_FORMAT, self.age, *self.axes) + self.detail.astype("<f2").tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Steadiness":
        """Anything else than what `to_bytes` wrote starts afresh, which costs a frame or two."""
        if len(data) < _FIELDS.size or (len(data) - _FIELDS.size) % 2 or data[0] != _FORMAT:
            return cls()
        _, age, *axes = _FIELDS.unpack_from(data)
        return cls(age, np.frombuffer(data, "<f2", offset=_FIELDS.size), ColourAxes(*axes))
