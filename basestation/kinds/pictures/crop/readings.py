"""The stored readings: one for each region and picture."""

import bisect
import json
import math
from collections.abc import Generator, Iterable, Mapping, Sequence
from sqlite3 import Connection, Row

import numpy as np

from basestation.kinds.pictures.crop.flags import region_flags
from basestation.kinds.pictures.crop.hues import Hues
from basestation.kinds.pictures.crop.packs import CURVE, READINGS, SOURCES, Part, read_days
from basestation.kinds.pictures.crop.regions import drop_if_empty, forgotten_in
from basestation.store.database import savepoint
from node.crop import Reading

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
    return _read(db, [READINGS], region_ids, since, until)[0]


def between(curve: np.ndarray, since: float, until: float) -> np.ndarray:
    return curve[_stretch(curve, since, until)]


def usable(curve: np.ndarray) -> np.ndarray:
    return curve.compress(curve["flags"] == 0)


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


def with_sources(
    db: Connection, region_ids: Sequence[int], since: float, until: float
) -> tuple[np.ndarray, np.ndarray, dict[int, str]]:
    """A `CURVE`, a `SOURCE` for each reading, and the names of their models."""
    query = "SELECT ifnull((SELECT model FROM pictures WHERE frame_id = ?), '')"
    with savepoint(db):
        curve, sources = _read(db, [READINGS, SOURCES], region_ids, since, until)
        models, firsts = np.unique(sources["model"], return_index=True)
        names = [
            db.execute(query, (id_,)).fetchone()[0] for id_ in curve[firsts]["frame_id"].tolist()
        ]
    return curve, sources, dict(zip(models.tolist(), names, strict=True))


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
    """`readings` are by region, and `flags` are the picture's. What was forgotten stays so."""
    forgotten = forgotten_in(db, frame_id) & readings.keys()
    kept = {id_: each for id_, each in readings.items() if id_ not in forgotten}
    db.execute("DELETE FROM readings WHERE frame_id = ?", (frame_id,))
    db.executemany(_SAVE.format("INSERT"), _rows(frame_id, kept, flags))
    for id_ in forgotten:
        drop_if_empty(db, id_)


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


def _read(
    db: Connection, parts: list[Part], region_ids: Sequence[int], since: float, until: float
) -> list[np.ndarray]:
    """An array for each of `parts`, of which the first is `READINGS`."""
    arrays = [read_days(db, part, sorted(region_ids), since, until) for part in parts]
    if len(region_ids) > 1:
        order = np.lexsort((arrays[0]["frame_id"], arrays[0]["captured"]))
        # A picture that is sent again with another list of regions is read under both lists.
        order = order[np.diff(arrays[0]["frame_id"][order], append=-1) != 0]
        arrays = [each.take(order) for each in arrays]
    return [each[_stretch(arrays[0], since, until)] for each in arrays]


def _stretch(curve: np.ndarray, since: float, until: float) -> slice:
    times = curve["captured"]  # NumPy's own search would first copy them all.
    return slice(bisect.bisect_left(times, since), bisect.bisect_right(times, until))


def _rows(frame_id: int, readings: Mapping[int, Reading], flags: int) -> Iterable[tuple]:
    return (
        (region, frame_id, each.cover, each.gcc, each.brightness, int(flags | region_flags(each)))
        for region, each in readings.items()
    )
