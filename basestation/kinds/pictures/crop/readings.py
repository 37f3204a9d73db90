"""The stored readings: one for each region and picture."""

import itertools
import json
import math
from collections.abc import Generator, Iterable, Mapping, Sequence
from sqlite3 import Connection, Row

import numpy as np

from basestation.kinds.pictures.crop.flags import region_flags
from basestation.kinds.pictures.crop.hues import Hues
from node.crop import Reading

CURVE = np.dtype(
    [("captured", "f8"), ("frame_id", "i8")]
    + [(name, "f8") for name in ("cover", "gcc", "brightness")]
    + [("flags", "u1"), ("rcc", "f8"), ("canopy_gcc", "f8")]
)

_SAVE = (
    "{} INTO readings (region_id, captured, frame_id, cover, gcc, brightness, flags)"
    " SELECT regions.id, captured, frames.id, ?3, ?4, ?5, ?6"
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


def with_pictures(
    db: Connection, region_ids: Sequence[int], since: float, until: float
) -> tuple[np.ndarray, list[tuple]]:
    """A `CURVE`, and for each reading its frame's sequence and timing, its error, its model
    and whether its hues are of the original.
    """
    cursor, names = db.cursor(), CURVE.names or ()
    cursor.row_factory = None
    rows = cursor.execute(
        f"""SELECT r.{", r.".join(names)}, sequence, timing, error, model, hues_of_original
        FROM readings r JOIN frames f ON f.id = r.frame_id JOIN pictures p ON p.frame_id = f.id
        WHERE region_id {_AMONG} AND r.captured BETWEEN ? AND ?
        ORDER BY r.captured, r.frame_id, region_id""",
        (json.dumps(region_ids), since, until),
    ).fetchall()  # at once, as an open cursor would hold up the journal for a slow download
    curve = np.array([row[: len(names)] for row in rows], CURVE)
    kept = _is_last_of_its_picture(curve)
    return curve[kept], [row[len(names) :] for row in itertools.compress(rows, kept)]


def details_before(
    db: Connection, region_id: int, since: float, before: float, allowed: int, count: int
) -> dict[int, float]:
    """With its first three arguments given, a `DetailsBefore`."""
    rows = db.execute(
        "SELECT frame_id, detail FROM readings CROSS JOIN pictures USING (frame_id)"
        " WHERE region_id = ? AND captured >= ? AND captured < ? AND NOT flags & ~?"
        " ORDER BY captured DESC LIMIT ?",
        (region_id, since, before, allowed, count),
    )
    return dict(rows)


def pictures_before(
    db: Connection, node_id: int, whole_ids: Sequence[int], captured: float, frame_id: int
) -> Generator[Row]:
    """Newest first, each with the reading of its whole."""
    yield from db.execute(
        f"""SELECT f.id, f.captured, sending, all_shown, file, cover, gcc, brightness, flags
        FROM frames f
        CROSS JOIN pictures p ON p.frame_id = f.id CROSS JOIN readings r ON r.frame_id = f.id
        WHERE node_id = ? AND (f.captured, f.id) < (?, ?) AND +region_id {_AMONG}
        ORDER BY f.captured DESC, f.id DESC""",
        (node_id, captured, frame_id, json.dumps(whole_ids)),
    )


def picture_with_whole(db: Connection, frame_id: int, whole_ids: Sequence[int]) -> Row | None:
    """Its `file`, `error` and `all_shown`, and the `cover` of its whole."""
    return db.execute(
        "SELECT file, error, all_shown, cover FROM pictures CROSS JOIN readings USING (frame_id)"
        f" WHERE frame_id = ? AND +region_id {_AMONG}",
        (frame_id, json.dumps(whole_ids)),
    ).fetchone()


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


def correct_readings(
    db: Connection, frame_id: int, readings: Mapping[int, Reading], flags: int
) -> None:
    db.executemany(
        "UPDATE readings SET cover = ?3, gcc = ?4, brightness = ?5, flags = ?6"
        " WHERE frame_id = ?2 AND +region_id = ?1",
        _rows(frame_id, readings, flags),
    )


def set_hues(
    db: Connection, frame_id: int, by_region: Mapping[int, Hues], of_original: bool = False
) -> None:
    db.executemany(
        "UPDATE readings SET rcc = ?, canopy_gcc = ?, hues_of_original = ?"
        " WHERE frame_id = ? AND +region_id = ?",
        [(*hues, of_original, frame_id, id_) for id_, hues in by_region.items()],
    )


def flags_by_region(db: Connection, frame_id: int) -> dict[int, int]:
    return dict(db.execute("SELECT region_id, flags FROM readings WHERE frame_id = ?", (frame_id,)))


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
