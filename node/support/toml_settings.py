"""TOML files read into dataclasses, with errors that name the key."""

import dataclasses
import difflib
import math
import re
import tomllib
import types
import typing
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal, TypeVar

from node.errors import SparsefieldError
from node.support.secret_files import check_private

T = TypeVar("T")

MAX_FILE_BYTES = 4_000_000

_TYPE_NAMES = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    Path: "a path in quotes",
}


def load_settings(
    path: Path | None,
    holds_secret: Callable[[dict[str, Any]], bool],
    make: Callable[[dict[str, Any], Path], T],
) -> T:
    """What `make` gives for a `--config` file's table and folder. With no file, it is empty."""
    if path is None:
        return make({}, Path())
    table = read_toml(path)
    try:
        if holds_secret(table):
            check_private(path)
        return make(table, path.parent)
    except SparsefieldError as error:
        raise SparsefieldError(f"{path}: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise SparsefieldError(f"{path}: it is larger than the limit of {MAX_FILE_BYTES} bytes")
    try:
        return tomllib.loads(text := data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise SparsefieldError(f"{path}: it is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise SparsefieldError(f"{path}: it is nested too deeply") from None
    except ValueError as error:
        hint = _odd_character(text, str(error))
        raise SparsefieldError(f"{path}: it is not valid TOML: {error}{hint}") from None


def _odd_character(text: str, message: str) -> str:
    """Curly quotes and no-break spaces come with pasted text, and look right in an editor."""
    if place := re.search(r"line (\d+), column (\d+)\)$", message):
        found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
        if not found.isascii():
            return f", where it has a {unicodedata.name(found, 'control character').lower()}"
    return ""


def merge(table: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """`table` with `overrides` laid over it, table by table. None overrides nothing."""
    merged = dict(table)
    for key, value in overrides.items():
        if isinstance(value, dict):
            below = merged.get(key, {})
            merged[key] = merge(below, value) if isinstance(below, dict) else below
        elif value is not None:
            merged[key] = value
    return merged


def build(cls: type[T], table: Any, folder: Path, where: str = "") -> T:
    """The dataclass `cls` from a table, which is called `where`. Paths start from `folder`."""
    fields = {field.name: field for field in dataclasses.fields(cls)}  # type: ignore[arg-type]
    check_keys(table, fields, where)
    for name, field in fields.items():
        if name not in table and field.default is field.default_factory is dataclasses.MISSING:
            raise SparsefieldError(f"{_join(where, name)} is not set")
    hints = typing.get_type_hints(cls, include_extras=True)
    values = {key: _convert(hints[key], table[key], folder, _join(where, key)) for key in table}
    try:
        return cls(**values)
    except SparsefieldError as error:
        raise SparsefieldError(f"{where}: {error}" if where else str(error)) from None


def check_keys(table: Any, known: Iterable[str], where: str = "") -> None:
    names = list(known)
    for key in as_table(table, where):
        if key not in names:
            near = difflib.get_close_matches(key.lower(), names, n=1)
            hint = f"did you mean {near[0]}?" if near else f"the keys are {', '.join(names)}"
            raise SparsefieldError(f"unknown key {_join(where, key)}: {hint}")


def as_table(value: Any, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise SparsefieldError(f"{where} must be a table, written [{where}]")
    return value


def check_range(name: str, value: float | None, lowest: float, highest: float = math.inf) -> None:
    if value is not None and not lowest <= value <= highest:
        rule = f"at least {lowest}" if highest == math.inf else f"from {lowest} to {highest}"
        raise SparsefieldError(f"{name} is {value}, but must be {rule}")


def _join(where: str, key: str) -> str:
    return f"{where}.{key}" if where else key


def _convert(hint: Any, value: Any, folder: Path, where: str) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint is Any:
        return value
    if origin is typing.Annotated:  # with its own reader
        return arguments[1](value, folder, where)
    if origin in (types.UnionType, typing.Union):
        return _convert(arguments[0], value, folder, where)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return build(hint, value, folder, where)
    if origin is Literal:
        if value not in arguments:
            raise SparsefieldError(f"{where} must be one of {', '.join(map(str, arguments))}")
        return value
    if origin is dict:
        items = as_table(value, where).items()
        return {key: _convert(arguments[1], item, folder, _join(where, key)) for key, item in items}
    if origin is tuple:
        return _convert_list(arguments, value, folder, where)
    if hint is Path and value == "":
        raise SparsefieldError(f"{where} is empty")
    if hint is Path and isinstance(value, str) and "\0" not in value:
        return folder / Path(value).expanduser()
    if hint is Path and isinstance(value, Path):
        return value
    if hint is float and type(value) in (int, float) and abs(value) < 1e300:
        return float(value)
    if hint is not float and type(value) is hint:
        return value
    # The value is not repeated: it may be a secret.
    quoted = isinstance(value, str) and hint in (int, float, bool)
    raise SparsefieldError(f"{where} must be {_TYPE_NAMES[hint]}{', without quotes' * quoted}")


def _convert_list(hints: tuple[Any, ...], value: Any, folder: Path, where: str) -> tuple[Any, ...]:
    if hints == (int, int) and isinstance(value, str):
        return parse_size(value)
    if not isinstance(value, list | tuple):
        raise SparsefieldError(f"{where} must be a list in square brackets")
    if hints[-1] is Ellipsis:
        hints = hints[:1] * len(value)
    if len(hints) != len(value):
        raise SparsefieldError(f"{where} must be a list of {len(hints)} values")
    return tuple(
        _convert(hint, item, folder, where) for hint, item in zip(hints, value, strict=True)
    )


def parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)
    if not match:
        raise SparsefieldError(f"size {text!r}: write it as WIDTHxHEIGHT, such as 64x64")
    return int(match[1]), int(match[2])
