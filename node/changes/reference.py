"""What node and station keep of a frame."""

import dataclasses
import io
import struct
import zlib
from binascii import crc_hqx
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from PIL import Image

from node.errors import PacketError, SparsefieldError
from node.packets import limits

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
