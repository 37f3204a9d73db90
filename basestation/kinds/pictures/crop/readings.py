"""The stored readings: one for each region and picture."""

import itertools
import json
import math
from collections.abc import Generator, Iterable, Mapping, Sequence
from sqlite3 import Connection, Row

import numpy as np

from basestation.kinds.pictures.crop.flags import region_flags
from node.crop import Reading

CURVE = np.dtype(
    [("captured", "f8"), ("frame_id", "i8")]
    + [(name, "f8") for name in ("cover", "gcc", "brightness")]
    + [("flags", "u1")]
)

_SAVE = (
    "{} INTO readings SELECT regions.id, captured, frames.id, ?3, ?4, ?5, ?6"
    " FROM regions, frames WHERE regions.id = ?1 AND frames.id = ?2"
)
_AMONG = "IN (SELECT value FROM json_each(?))"


def read_curve(
    db: Connection, region_ids: Sequence[int], since: float = -math.inf, until: float = math.inf
) -> np.ndarray:
    """A `CURVE`, by capture time."""
    cursor = db.cursor()
    cursor.row_factory = None
    query = (
        f"SELECT {', '.join(CURVE.names or ())} FROM readings"
        " WHERE region_id = ? AND captured BETWEEN ? AND ? ORDER BY captured, frame_id"
    )
    ids = sorted(region_ids)
    parts = [np.fromiter(cursor.execute(query, (id_, since, until)), CURVE) for id_ in ids]
    curve = np.concatenate([np.empty(0, CURVE), *parts])
    if len(parts) > 1:
        curve = curve[np.lexsort((curve["frame_id"], curve["captured"]))]
        curve = curve[_is_last_of_its_picture(curve)]
    return curve


def latest_usable(
    db: Connection, region_ids: Sequence[int], since: float, until: float
) -> np.ndarray:
    """A `CURVE` of one reading, or of none."""
    query = (
        f"SELECT {', '.join(CURVE.names or ())} FROM readings"
        " WHERE region_id = ? AND captured > ? AND captured <= ? AND NOT flags"
        " ORDER BY captured DESC LIMIT 1"
    )
    rows = [tuple(row) for id_ in region_ids for row in db.execute(query, (id_, since, until))]
    return np.array(sorted(rows)[-1:], CURVE)


def with_pictures(db: Connection, region_ids: Sequence[int]) -> tuple[np.ndarray, list[tuple]]:
    """A `CURVE`, and for each reading its frame's sequence and timing, its error and its model."""
    cursor, names = db.cursor(), CURVE.names or ()
    cursor.row_factory = None
    rows = cursor.execute(
        f"""SELECT r.{", r.".join(names)}, sequence, timing, error, model
        FROM readings r JOIN frames f ON f.id = r.frame_id JOIN pictures p ON p.frame_id = f.id
        WHERE region_id {_AMONG} ORDER BY r.captured, r.frame_id, region_id""",
        (json.dumps(region_ids),),
    ).fetchall()  # at once, as an open cursor would hold up the journal for a slow download
    curve = np.array([row[: len(names)] for row in rows], CURVE)
    kept = _is_last_of_its_picture(curve)
    return curve[kept], [row[len(names) :] for row in itertools.compress(rows, kept)]


def details_before(
    db: Connection, region_id: int, before: float, allowed: int, count: int
) -> dict[int, float]:
    """With its first two arguments given, a `DetailsBefore`."""
    rows = db.execute(
        "SELECT frame_id, detail FROM readings CROSS JOIN pictures USING (frame_id)"
        " WHERE region_id = ? AND captured < ? AND NOT flags & ~? ORDER BY captured DESC LIMIT ?",
        (region_id, before, allowed, count),
    )
    return dict(rows)


def pictures_before(
    db: Connection, node_id: int, whole_ids: Sequence[int], captured: float, frame_id: int
) -> Generator[Row]:
    """Newest first, each with the reading of its whole."""
    yield from db.execute(
        f"""SELECT f.id, f.captured, all_shown, file, cover, gcc, brightness, flags FROM frames f
        CROSS JOIN pictures p ON p.frame_id = f.id CROSS JOIN readings r ON r.frame_id = f.id
        WHERE node_id = ? AND (f.captured, f.id) < (?, ?) AND +region_id {_AMONG}
        ORDER BY f.captured DESC, f.id DESC""",
        (node_id, captured, frame_id, json.dumps(whole_ids)),
    )


def replace_readings(
    db: Connection, frame_id: int, readings: Mapping[int, Reading], flags: int
) -> None:
    """`readings` are by region, and `flags` are the picture's."""
    db.execute("DELETE FROM readings WHERE frame_id = ?", (frame_id,))
    db.executemany(_SAVE.format("INSERT"), _rows(frame_id, readings, flags))


def add_readings(
    db: Connection, frame_id: int, readings: Mapping[int, Reading], flags: int
) -> None:
    """Those that the frame has already are kept."""
    db.executemany(_SAVE.format("INSERT OR IGNORE"), _rows(frame_id, readings, flags))


def date_readings(db: Connection, frame_id: int, captured: float) -> None:
    db.execute("UPDATE readings SET captured = ? WHERE frame_id = ?", (captured, frame_id))


def _is_last_of_its_picture(curve: np.ndarray) -> np.ndarray:
    """A picture that is sent again with another list of regions is read under both lists."""
    return np.diff(curve["frame_id"], append=-1) != 0


def _rows(frame_id: int, readings: Mapping[int, Reading], flags: int) -> Iterable[tuple]:
    return (
        (region, frame_id, each.cover, each.gcc, each.brightness, int(flags | region_flags(each)))
        for region, each in readings.items()
    )
