"""What node and station keep of a frame, and for how long."""

import dataclasses
import io
import struct
import zlib
from binascii import crc_hqx
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from PIL import Image

from node.errors import PacketError, SparsefieldError
from node.packets import limits

REACH = 32
"""A node keeps no reference that is this many frames older than its newest, or more."""

_POOL = ((4, 1), (8, 2), (REACH, 8))  # under so many frames old, keep every so-manyth
_MEAN_SPAN = 8
_VERSION = 1
_HEAD = struct.Struct(">BBI")  # version, depth, CRC-32 of depth and pixels


class WrongReferenceError(PacketError):
    """A frame refers to one that is missing here, or that is not what the node holds."""


@dataclasses.dataclass(frozen=True, eq=False)
class Reference:
    """All that a later frame needs of a decoded one."""

    picture: np.ndarray
    """uint8 [height, width, 3]."""
    mean: np.ndarray
    """A running mean of this picture and those that it came from, in the same form."""
    depth: int = 1
    """How many pictures the mean holds, up to its span."""

    def __post_init__(self) -> None:
        self.picture.flags.writeable = self.mean.flags.writeable = False

    @classmethod
    def following(cls, picture: np.ndarray, mean: np.ndarray, depth: int) -> "Reference":
        """Add `picture` to a mean of `depth` pictures."""
        depth = min(depth + 1, _MEAN_SPAN)
        total = mean.astype(np.uint16, order="C") * (depth - 1) + picture + depth // 2
        return cls(np.ascontiguousarray(picture), (total // depth).astype(np.uint8), depth)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.picture.shape[1], self.picture.shape[0]

    @cached_property
    def digest(self) -> int:
        pixels = self.picture.tobytes() + self.mean.tobytes()
        return zlib.crc32(pixels, zlib.crc32(bytes([self.depth])))

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        both = np.concatenate([self.picture, self.mean - self.picture + 128])
        Image.fromarray(both).save(file, "WEBP", lossless=True, method=1, quality=0)
        return _HEAD.pack(_VERSION, self.depth, self.digest) + file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Reference":
        """Raises `SparsefieldError` unless `data` is what `to_bytes` gave."""
        try:
            version, depth, digest = _HEAD.unpack_from(data)
            if version != _VERSION:
                raise ValueError(f"it is of version {version}, and only {_VERSION} is known")
            with Image.open(io.BytesIO(data[_HEAD.size :]), formats=["WEBP"]) as image:
                if not limits.size_is_allowed((image.width, image.height // 2)):
                    raise ValueError("it has no picture's size")
                picture, difference = np.split(np.asarray(image.convert("RGB")), 2)
            reference = cls(picture, difference + picture - 128, depth)
            if reference.digest != digest:
                raise ValueError("its check does not match")
        except (struct.error, ValueError, OSError, EOFError, Image.DecompressionBombError) as error:
            raise SparsefieldError(f"a stored reference is damaged: {error}") from error
        return reference


def check_of(references: Sequence[Reference]) -> int:
    """The 16 bits by which a frame says what it refers to."""
    return crc_hqx(b"".join(reference.digest.to_bytes(4) for reference in references), 0xFFFF)


def worth_keeping(confirmed: Iterable[int]) -> set[int]:
    """Which of these confirmed frames a node keeps: the newest, and fewer as they get older.

    A frame that is left out is also left out of any set with a later newest frame.
    """
    frames = set(confirmed)
    newest = max(frames, default=0)
    return {frame for frame in frames if may_be_named(frame, newest)}


def may_be_named(frame: int, newest: int) -> bool:
    """Whether a node that has had frame `newest` confirmed can still refer to `frame`."""
    return any(newest - frame < age and frame % stride == 0 for age, stride in _POOL)
