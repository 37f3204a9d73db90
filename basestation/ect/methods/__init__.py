"""The methods of reconstruction. Each is one `Method`, imported when it is first used."""

import pkgutil
from typing import TYPE_CHECKING

from node.errors import SparsefieldError

if TYPE_CHECKING:
    from basestation.ect.methods.base import Method

METHODS = {
    "auto": "auto:Auto",
    "rsopnmfdr": "published:Published",
    "landweber": "classical:Landweber",
    "tikhonov": "classical:Tikhonov",
    "lbp": "classical:BackProjection",
}


def check_method(name: str) -> None:
    if name not in METHODS:
        raise SparsefieldError(f"method must be one of {', '.join(METHODS)}")


def method_named(name: str) -> "type[Method]":
    check_method(name)
    return pkgutil.resolve_name(f"{__name__}.{METHODS[name]}")
