"""A batch of readings as one packet. docs/ect.md gives the layout."""

import struct
from dataclasses import dataclass
from functools import cache

import numpy as np

from node.errors import PacketError
from node.protocol.pairs import usual_counts

VERSION = 1
MAX_BYTES = 65535

_HEADER = struct.Struct("<BBHHH")
_NAMED = 1
_COUNTS = frozenset(usual_counts())


@dataclass(frozen=True)
class Batch:
    values: np.ndarray
    """[rows, columns] as the instrument gave them, with NaN for a missing value."""
    ages: np.ndarray
    """For each row, seconds before the batch's capture time."""
    stamps: np.ndarray
    """For each row, its own time column in seconds, or NaN."""
    named: bool = False
    """The columns are known to be in upper or cyclic order."""
    faults: int = 0
    """Lines since the last batch that were dropped or lacked a value."""

    def to_bytes(self) -> bytes:
        rows, columns = self.values.shape
        records = np.empty(rows, _record(columns))
        records["age"], records["stamp"], records["values"] = self.ages, self.stamps, self.values
        header = _HEADER.pack(VERSION, self.named * _NAMED, columns, rows, min(self.faults, 0xFFFF))
        return header + records.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Batch":
        if len(data) < _HEADER.size:
            raise PacketError(f"{len(data)} bytes are too few for a batch of readings")
        version, flags, columns, rows, faults = _HEADER.unpack_from(data)
        if version != VERSION or flags & ~_NAMED:
            raise PacketError(f"a batch of version {version} with flags {flags} is not known")
        if columns not in _COUNTS:
            raise PacketError(f"no sensor has {columns} readings in a row")
        if not rows or len(data) != _HEADER.size + rows * _record(columns).itemsize:
            raise PacketError(f"{len(data)} bytes are not {rows} rows of {columns} readings")
        records = np.frombuffer(data, _record(columns), offset=_HEADER.size)
        with np.errstate(invalid="ignore"):
            if not (np.abs(records["age"]) < 1e9).all():
                raise PacketError("a reading's age is not a possible time")
        return cls(records["values"], records["age"], records["stamp"], bool(flags), faults)


def max_rows(columns: int) -> int:
    """A whole number of the station's 16-frame windows."""
    return min(256, (MAX_BYTES - _HEADER.size) // _record(columns).itemsize // 16 * 16)


@cache
def _record(columns: int) -> np.dtype:
    return np.dtype([("stamp", "<f8"), ("age", "<f4"), ("values", "<f4", (columns,))])
