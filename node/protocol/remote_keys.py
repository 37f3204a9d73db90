"""The settings that a station may change on a node, and what each may be."""

import math
from collections.abc import Callable
from typing import Any

from node.crop import check_box, check_region_name
from node.crop.areas import check_area, read_area
from node.crop.leaves import check_leaf
from node.errors import SparsefieldError
from node.hours import Hours
from node.settings import Sensing
from node.support.clock import DAY
from node.support.toml_settings import check_range, parse_size

EVERY, HOURS, CROP, LEAF = "camera.every", "camera.hours", "camera.crop", "camera.leaf"
BYTES, SIZE = "camera.sensing.bytes", "camera.sensing.size"
REGION = "camera.regions."
"""Followed by its name."""

_SHORTEST_INTERVAL = 0.1
_SMALLEST_CROP = 0.01


def read_value(key: str, value: Any) -> Any:
    """`value`, which is as TOML or JSON has it, in the form that the camera's settings hold.

    None stands for what the node's own file says.
    """
    if key.startswith(REGION):
        check_region_name(key.removeprefix(REGION))
    elif key not in _READERS:
        known = ", ".join([*_READERS, f"{REGION}NAME"])
        raise SparsefieldError(f"{key[:80]!r} cannot be set from a station. These can: {known}")
    return None if value is None else _READERS.get(key, _region)(key, value)


def _numbers(key: str, value: Any, form: str, count: int | None = None) -> tuple[float, ...]:
    is_list = isinstance(value, list | tuple) and count in (None, len(value))
    if not (is_list and all(type(each) in (int, float) and abs(each) < 1e15 for each in value)):
        raise SparsefieldError(f"{key} must be {form}")
    return tuple(map(float, value))


def _every(key: str, value: Any) -> float:
    (seconds,) = _numbers(key, [value], "a number of seconds")
    check_range(key, value, _SHORTEST_INTERVAL, DAY)
    return seconds


def _hours(key: str, value: Any) -> str:
    Hours.parse(str(value)[:40], None)
    return str(value)[:40].strip()


def _crop(key: str, value: Any) -> tuple[float, ...]:
    left, top, width, height = box = _numbers(key, value, "[left, top, width, height]", 4)
    check_box(key, (left, top, width, height))
    check_range(f"the shorter side of {key}", min(width, height), _SMALLEST_CROP)
    return box


def _leaf(key: str, value: Any) -> tuple[float, ...]:
    check_leaf(leaf := _numbers(key, value, "a list of numbers"))
    return leaf


def _bytes(key: str, value: Any) -> int:
    if type(value) is not int or abs(value) > 2**63:
        raise SparsefieldError(f"{key} must be a whole number")
    return Sensing(bytes=value).budget


def _size(key: str, value: Any) -> tuple[int, int]:
    sides = parse_size(value) if isinstance(value, str) else _numbers(key, value, "WIDTHxHEIGHT", 2)
    return Sensing(size=(math.floor(sides[0]), math.floor(sides[1]))).size


def _region(key: str, value: Any) -> Any:
    if not isinstance(value, list | tuple):
        raise SparsefieldError(
            f"{key} must be [left, top, width, height], or a polygon's corners."
            " A mask is a file, which only the node's own settings can name"
        )
    check_area(key, area := read_area(value, key))
    return area


_READERS: dict[str, Callable[[str, Any], Any]] = {
    EVERY: _every,
    HOURS: _hours,
    BYTES: _bytes,
    SIZE: _size,
    CROP: _crop,
    LEAF: _leaf,
}
