"""How a node measures its pictures, and the command-line options that set it."""

import argparse
import dataclasses
import math
import operator
from typing import Any

from node.errors import SparsefieldError
from node.packets import limits
from node.support.toml_settings import parse_size

DEFAULT_BYTES = 666
MAX_EXPECTED_LOSS = 0.9
CHANGES_HEIGHT = 256


class _DefaultSize(tuple[int, int]):
    """Tells the default from the same size asked for."""


@dataclasses.dataclass(frozen=True)
class Sensing:
    """`ratio` picks the dense Φ, and `bytes` shaped or change frames. The default is 666 bytes."""

    ratio: float | None = None
    """One measurement for so many of the picture's values."""
    bytes: int | None = None
    """The most that a frame takes, headers included."""
    size: tuple[int, int] = _DefaultSize((64, 64))
    """Width and height of the picture that is sent. For change frames the default is 256 by 256."""
    packet: int = 222
    """The most bytes in a packet."""
    stills: bool = False
    """Whether the pictures are unrelated to each other."""
    expect_loss: float = 0.0
    """The share of packets that the link loses. It adds redundancy."""
    seed: int = 0
    """Of the dense Φ."""
    changes: bool | None = None
    """Whether to measure only what has changed. With None, `run` does so where it can."""

    def __post_init__(self) -> None:
        # NumPy's integers, and a list for the size, are natural things to pass.
        if self.has_default_size:
            size: tuple[int, ...] = (
                _DefaultSize((CHANGES_HEIGHT,) * 2) if self.changes else Sensing.size
            )
        else:
            size = tuple(map(operator.index, self.size))
        object.__setattr__(self, "size", size)
        for name in ("bytes", "packet", "seed"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, operator.index(value))
        if self.ratio is not None and self.bytes is not None:
            raise SparsefieldError("give either ratio or bytes, not both")
        _check("ratio", self.ratio, limits.MIN_RATIO, limits.MAX_RATIO)
        _check("bytes", self.bytes, limits.MIN_PACKET_BYTES, limits.MAX_FRAME_BYTES)
        _check("packet", self.packet, limits.MIN_PACKET_BYTES, limits.MAX_PACKET_BYTES)
        _check("expect-loss", self.expect_loss, 0, MAX_EXPECTED_LOSS)
        _check("seed", self.seed, 0, 0xFFFF)
        if not limits.size_is_allowed(self.size):
            width, height = self.size
            raise SparsefieldError(f"size {width}x{height}: a picture has {limits.SIZE_RULE}")
        if self.ratio is None and self.seed:
            raise SparsefieldError("seed goes with ratio: shaped frames take theirs from a counter")
        if self.changes and (obstacle := self._obstacle_to_changes):
            raise SparsefieldError(f"changes does not go with {obstacle}")

    @property
    def budget(self) -> int:
        return self.bytes or DEFAULT_BYTES

    @property
    def has_default_size(self) -> bool:
        return isinstance(self.size, _DefaultSize)

    def as_changes(self) -> "Sensing | None":
        """The same budget spent on change frames, unless these settings rule that out."""
        if self.changes is False or self._obstacle_to_changes:
            return None
        return dataclasses.replace(self, changes=True)

    def in_shape_of(self, picture: tuple[int, int]) -> "Sensing":
        """With a default size replaced by one that shows all of a picture of this size."""
        if not self.has_default_size:
            return self
        if self.changes:
            scale = min(1, CHANGES_HEIGHT / picture[1], limits.MAX_SIDE / picture[0])
            return dataclasses.replace(self, size=_scaled(picture, scale))
        return dataclasses.replace(self, size=in_own_shape(picture, self.size))

    @property
    def _obstacle_to_changes(self) -> str | None:
        if self.ratio is not None or self.stills:
            return "stills" if self.stills else "ratio"
        if self.expect_loss:
            return "expect-loss: a change frame needs all its packets"
        if self.budget < limits.MIN_CHANGE_BYTES:
            return f"fewer than {limits.MIN_CHANGE_BYTES} bytes"
        return None


def in_own_shape(size: tuple[int, int], like: tuple[int, int]) -> tuple[int, int]:
    """`size`, scaled to about as many pixels as `like` has."""
    return _scaled(size, math.sqrt(math.prod(like) / math.prod(size)))


def _scaled(size: tuple[int, int], scale: float) -> tuple[int, int]:
    """Within the limits on sides."""
    scale = max(scale, limits.MIN_SIDE / min(size))
    width, height = (min(limits.MAX_SIDE, round(side * scale)) for side in size)
    return width, height


def _check(name: str, value: float | None, lowest: float, highest: float) -> None:
    if value is not None and not lowest <= value <= highest:
        raise SparsefieldError(f"{name} is {value:g}, but must be from {lowest} to {highest}")


def add_sensing_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("sensing")
    matrix = group.add_mutually_exclusive_group()
    matrix.add_argument(
        "--ratio", type=float, metavar="R", help="dense Φ: one measurement for every R values"
    )
    matrix.add_argument(
        "--bytes",
        type=int,
        metavar="B",
        help=f"at most B bytes a frame, headers included (default {DEFAULT_BYTES})",
    )
    group.add_argument(
        "--size",
        metavar="WxH",
        help=f"picture size (default: {CHANGES_HEIGHT} high for change frames, else 64x64)",
    )
    group.add_argument(
        "--changes",
        action=argparse.BooleanOptionalAction,
        help="measure only what has changed (default: in run, if the station takes it)",
    )
    group.add_argument("--packet", type=int, metavar="N", help="bytes a packet (default 222)")
    group.add_argument(
        "--stills", action="store_true", default=None, help="the pictures are unrelated"
    )
    group.add_argument(
        "--expect-loss",
        type=float,
        metavar="P",
        help="share of packets that the link loses, such as 0.2; adds redundancy (default 0)",
    )
    group.add_argument("--seed", type=int, metavar="N", help="seed of the dense Φ (default 0)")


def sensing_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options that were given, as arguments for `Sensing`."""
    values = {field.name: getattr(args, field.name) for field in dataclasses.fields(Sensing)}
    given = {name: value for name, value in values.items() if value is not None}
    if "size" in given:
        given["size"] = parse_size(given["size"])
    return given
