"""The fitted whole numbers that are part of the format. `export.changes` makes them."""

from collections.abc import Callable
from functools import cache
from importlib import resources
from typing import Any, TypeVar

import numpy as np

MAX_CLASS = 11
"""The most bits that a measurement takes."""
ODDS = 256
"""Rows in the class table, from the cell least likely to be measured to the most."""

Result = TypeVar("Result")

_arrays: dict[str, np.ndarray] = {}
_derived: list[Any] = []


def arrays() -> dict[str, np.ndarray]:
    if not _arrays:
        with (resources.files("node.changes") / "tables.npz").open("rb") as file:
            _arrays.update(dict(np.load(file)))
    return _arrays


def use(others: dict[str, np.ndarray]) -> None:
    """Put other tables in place of the shipped ones, as fitting does between its rounds."""
    _arrays.clear()
    _arrays.update(others)
    for function in _derived:
        function.cache_clear()


def derived(function: Callable[..., Result]) -> Callable[..., Result]:
    """Remember what `function` makes of the tables."""
    _derived.append(cache(function))
    return _derived[-1]


@derived
def priors() -> dict[str, int]:
    """The chance that the first flag of each context is set."""
    return dict(zip(arrays()["contexts"].tolist(), arrays()["priors"].tolist(), strict=True))


@derived
def class_chances() -> list[list[int]]:
    """[odds][k]: the chance that a class is above k, if it is not below."""
    return arrays()["classes"].tolist()


@derived
def class_bits() -> np.ndarray:
    """[odds, class]: what it costs to name a class. Only the node's choices rest on this."""
    above = arrays()["classes"] / 65536
    climbed = np.pad(-np.log2(above).cumsum(axis=1), ((0, 0), (1, 0)))
    return climbed + np.pad(-np.log2(1 - above), ((0, 0), (0, 1)))
