"""A package's public names, each imported when it is first used, so that commands start quickly."""

import importlib
from collections.abc import Callable, Mapping, Sequence


def export(package: str, by_module: Mapping[str, Sequence[str]]) -> tuple[list[str], Callable]:
    """Returns the package's `__all__` and `__getattr__`."""
    homes = {name: module for module, names in by_module.items() for name in names}

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(homes[name]), name)

    return sorted(homes), find
