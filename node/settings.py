"""How a node measures its pictures, and the command-line options that set it."""

import argparse
import dataclasses
import operator
from typing import Any

from node.errors import SparsefieldError
from node.packets import limits
from node.support.toml_settings import parse_size

DEFAULT_BYTES = 666
MAX_EXPECTED_LOSS = 0.9


@dataclasses.dataclass(frozen=True)
class Sensing:
    """`ratio` picks the dense Φ and `bytes` the shaped one. With neither, `bytes` is 666."""

    ratio: float | None = None
    """One measurement for so many of the picture's values."""
    bytes: int | None = None
    """The most that a frame takes, headers included."""
    size: tuple[int, int] = (64, 64)
    """Width and height of the picture that is sent."""
    packet: int = 222
    """The most bytes in a packet."""
    stills: bool = False
    """Whether the pictures are unrelated to each other."""
    expect_loss: float = 0.0
    """The share of packets that the link loses. It adds redundancy."""
    seed: int = 0
    """Of the dense Φ."""

    def __post_init__(self) -> None:
        # NumPy's integers, and a list for the size, are natural things to pass.
        object.__setattr__(self, "size", tuple(map(operator.index, self.size)))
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

    @property
    def budget(self) -> int:
        return self.bytes or DEFAULT_BYTES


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
        help=f"shaped Φ: at most B bytes a frame, headers included (default {DEFAULT_BYTES})",
    )
    group.add_argument("--size", metavar="WxH", help="picture size (default 64x64)")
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
