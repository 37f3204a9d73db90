"""A region's readings as arrays, with each past day kept ready as one row.

SQLite hands out a row in about a microsecond, and finding its picture takes several more.
A pack only saves that time: triggers empty it when its readings change, and a day without
one is read from the readings themselves.
"""

import functools
import itertools
import math
import zlib
from collections.abc import Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from basestation.store.database import savepoint, transaction
from node.support.clock import DAY

# Packs hold these two as they lie in memory, so a change needs a migration that empties them.
CURVE = np.dtype(
    [("captured", "<f8"), ("frame_id", "<i8")]
    + [(name, "<f8") for name in ("cover", "gcc", "brightness")]
    + [("flags", "u1"), ("rcc", "<f8"), ("canopy_gcc", "<f8"), ("hues_of_original", "?")]
)
SOURCE = np.dtype([("sequence", "<i8"), ("time_guessed", "?"), ("error", "<f8"), ("model", "<u4")])
"""Of a reading's picture. `model` is a checksum of its name."""

_STEP_BYTES = 300_000
_SPAN = "region_id = ? AND r.captured BETWEEN ? AND ? ORDER BY r.captured, r.frame_id"


class Part(NamedTuple):
    column: str
    dtype: np.dtype
    query: str


READINGS = Part(
    "curve", CURVE, f"SELECT {', '.join(CURVE.names or ())} FROM readings r WHERE {_SPAN}"
)
SOURCES = Part(
    "sources",
    SOURCE,
    "SELECT sequence, timing = 'guess', error, ifnull(model, '') FROM readings r"
    " CROSS JOIN frames f ON f.id = r.frame_id LEFT JOIN pictures p ON p.frame_id = f.id"
    f" WHERE {_SPAN}",
)


def read_days(
    db: Connection, part: Part, region_ids: Sequence[int], since: float, until: float
) -> np.ndarray:
    """Each region's in turn, by capture time. A packed day at an end of the span comes whole."""
    with savepoint(db):
        pieces = [each for id_ in region_ids for each in _pieces(db, part, id_, since, until)]
    return np.frombuffer(bytearray().join(pieces), part.dtype)


def pack_some(db: Connection) -> bool:
    """False if all are packed. A region's first and last day never are, as they keep changing."""
    query = """SELECT region_id, day FROM packs p INDEXED BY packs_empty WHERE curve IS NULL
        AND day > (SELECT min(day) FROM packs WHERE region_id = p.region_id)
        AND day < (SELECT max(day) FROM packs WHERE region_id = p.region_id) LIMIT 200"""
    if not (waiting := db.execute(query).fetchall()):
        return False
    size = 0
    with transaction(db):
        for region_id, day in waiting:
            span = region_id, day * DAY, _end_of(day)
            curve, sources = (_read_rows(db, part, *span) for part in (READINGS, SOURCES))
            db.execute(
                "UPDATE packs SET curve = ?, sources = ? WHERE region_id = ? AND day = ?",
                (curve, sources, region_id, day),
            )
            if (size := size + len(curve)) > _STEP_BYTES:
                break
    return True


def _pieces(
    db: Connection, part: Part, region_id: int, since: float, until: float
) -> Iterator[bytes]:
    packs = db.execute(
        f"SELECT day, {part.column} FROM packs"
        " WHERE region_id = ? AND day > ? AND day <= ? ORDER BY day",
        (region_id, since / DAY - 1, until / DAY),
    ).fetchall()
    for is_empty, run in itertools.groupby(packs, lambda pack: pack[1] is None):
        days, blobs = zip(*run, strict=True)
        span = max(since, days[0] * DAY), min(until, _end_of(days[-1]))
        yield from [_read_rows(db, part, region_id, *span)] if is_empty else blobs


def _read_rows(db: Connection, part: Part, region_id: int, since: float, until: float) -> bytes:
    cursor = db.cursor()
    cursor.row_factory = None
    rows = cursor.execute(part.query, (region_id, since, until))
    if part is SOURCES:
        return np.fromiter(((*row[:3], _checksum(row[3])) for row in rows), SOURCE).tobytes()
    return np.fromiter(rows, CURVE).tobytes()


def _end_of(day: int) -> float:
    return math.nextafter((day + 1) * DAY, -math.inf)


@functools.cache
def _checksum(model: str) -> int:
    return zlib.crc32(model.encode())
