"""The stored tomograms: the last of each second."""

import io
import math
from collections.abc import Iterable
from sqlite3 import Connection, Row

import numpy as np

from basestation.ect import figures
from basestation.ect.sensor import Sensor
from basestation.store.frames import horizon
from basestation.support.times import Span, utc


def save_tomograms(
    db: Connection,
    node_id: int,
    frame_id: int,
    sensor: Sensor,
    times: np.ndarray,
    pictures: np.ndarray,
) -> None:
    last_of_each = {math.floor(times[k]): k for k in np.argsort(times, kind="stable")}
    for second, k in last_of_each.items():
        picture = pictures[k].astype("<f2").tobytes()
        db.execute(
            "REPLACE INTO tomograms SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7 WHERE NOT EXISTS"
            " (SELECT 1 FROM tomograms WHERE node_id = ?1 AND second = ?2 AND time > ?3)",
            (node_id, second, float(times[k]), frame_id, sensor.low, sensor.high, picture),
        )


def permittivity_of(row: Row) -> np.ndarray:
    values = np.frombuffer(row["permittivity"], "<f2").astype(np.float32)
    return values.reshape(math.isqrt(len(values)), -1)


def png_of(row: Row) -> bytes:
    scale = figures.permittivity_scale(row["low"], row["high"])
    file = io.BytesIO()
    figures.sheet([permittivity_of(row)], [utc(row["time"])], scale).save(file, "PNG")
    return file.getvalue()


def latest(db: Connection, node_id: int, until: float | None = None) -> Row | None:
    query = "SELECT * FROM tomograms WHERE node_id = ? AND second <= ? ORDER BY second DESC LIMIT 1"
    return db.execute(query, (node_id, horizon(db, node_id) if until is None else until)).fetchone()


def on_newest_grid(db: Connection, node_id: int, span: Span) -> Iterable[Row]:
    if (newest := latest(db, node_id)) is None:
        return ()
    return db.execute(
        "SELECT * FROM tomograms WHERE node_id = ? AND second BETWEEN ? - 1 AND ?"
        " AND time BETWEEN ? AND ? AND length(permittivity) = ? ORDER BY second",
        (node_id, *span, *span, len(newest["permittivity"])),
    )


def latest_png(db: Connection, node_id: int) -> bytes | None:
    return png_of(row) if (row := latest(db, node_id)) else None
