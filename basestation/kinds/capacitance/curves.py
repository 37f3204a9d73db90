"""A sensor's results over time, and its newest state, at a cost that does not grow with the record.

Both go by the stored tomograms, whose index finds a solved reading near any moment.
"""

import dataclasses
import math
from sqlite3 import Connection, Row

import numpy as np

from basestation.ect.flags import Flag
from basestation.kinds.capacitance.results import SUMMARY
from basestation.store.frames import frames_by_id, horizon
from node.protocol.batch import Batch
from node.protocol.pairs import MAX_ELECTRODES

Point = tuple[float, float | None, float | None]

_READING = """
    SELECT second, time, frame_id, captured, volume_ml, summary
    FROM tomograms t JOIN capacitance_batches USING (frame_id) JOIN frames f ON f.id = frame_id
    WHERE t.node_id = ? AND second BETWEEN ? AND ? ORDER BY second {} LIMIT 1"""
_FIRST, _LAST = _READING.format("ASC"), _READING.format("DESC")


@dataclasses.dataclass(frozen=True)
class State:
    time: float
    fraction: float | None
    """None if the reading is unusable."""
    water: float | None
    """In m³/m³. None too if the sensor holds no soil."""
    volume_ml: float
    dead: tuple[int, ...]
    """Electrodes, counted from 1."""
    stuck: tuple[int, ...]
    flags: tuple[str, ...]


def read_curve(
    db: Connection, node_id: int, since: float, until: float, points: int = 600
) -> list[Point]:
    """(Unix time, phase fraction, water content) of up to `points` readings, evenly spread.

    They are samples and not means, so an event between two of them shows only in a shorter span.
    The first and the last of the span are among them, and its ends count to the second.
    """
    span = (node_id, float(np.floor(since)), until)
    first, row = (db.execute(query, span).fetchone() for query in (_FIRST, _LAST))
    curve: list[Point] = []
    while row and len(curve) < points:
        reading = _reading(db, row)
        curve.append((row["time"], _known(reading["fraction"]), _known(reading["water"])))
        # What a gap in the record saves is spent on the time that is left.
        step = max(1, (row["second"] - first["second"]) // max(1, points - len(curve)))
        row = db.execute(_LAST, (node_id, first["second"], row["second"] - step)).fetchone()
    return curve[::-1]


def latest_state(db: Connection, node_id: int) -> State | None:
    """Of the reading that `tomograms.latest_png` shows."""
    return state_at(db, node_id, horizon(db, node_id))


def state_at(db: Connection, node_id: int, time: float) -> State | None:
    """Of the last stored tomogram up to that second."""
    row = db.execute(_LAST, (node_id, -math.inf, time)).fetchone()
    if row is None:
        return None
    reading = _reading(db, row)
    return State(
        row["time"],
        _known(reading["fraction"]),
        _known(reading["water"]),
        row["volume_ml"],
        _electrodes(int(reading["dead"])),
        _electrodes(int(reading["stuck"])),
        Flag(int(reading["flags"])).names,
    )


def _reading(db: Connection, row: Row) -> np.void:
    """The summary of the one reading of its batch that the tomogram was made from."""
    summary = np.frombuffer(row["summary"], SUMMARY)
    if row["time"] != row["captured"]:
        for frame in frames_by_id(db, [row["frame_id"]]):
            ages = Batch.from_bytes(frame.packets[0]).ages
            return summary[np.abs(ages - (row["captured"] - row["time"])).argmin()]
    return summary[-1]


def _known(value: np.floating) -> float | None:
    return None if math.isnan(value) else float(value)


def _electrodes(bits: int) -> tuple[int, ...]:
    return tuple(k + 1 for k in range(MAX_ELECTRODES) if bits >> k & 1)
