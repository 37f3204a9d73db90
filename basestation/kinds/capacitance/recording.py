"""Taking a calibration from the stream, and putting it in force."""

import dataclasses
import time
from sqlite3 import Connection

import numpy as np

from basestation.ect.calibration import arrange, typical
from basestation.ect.sensor import Sensor
from basestation.kinds.capacitance.calibrations import (
    STATES,
    Stored,
    add_calibration,
    in_force,
)
from basestation.kinds.capacitance.stream import calibration_of, calibrations_for
from basestation.store.database import transaction
from basestation.store.frames import read_frames
from basestation.store.nodes import find_node, node_id
from basestation.store.queue import requeue
from node.errors import SparsefieldError
from node.protocol.batch import Batch
from node.protocol.envelope import CAPACITANCE

_MOST_FRAMES = 20_000


def record_live(
    db: Connection, node: str, state: str, seconds: float, wait_seconds: float
) -> Stored:
    """From the next `seconds` of readings, or from a slower sensor's next one."""
    started = time.time()
    time.sleep(seconds)
    while (stored := from_stream(db, node, state, started, time.time())) is None:
        if time.time() > started + seconds + wait_seconds:
            raise SparsefieldError(
                f"no reading came from {node} in {seconds + wait_seconds:g} seconds"
            )
        time.sleep(0.2)
    return stored


def from_stream(db: Connection, node: str, state: str, since: float, until: float) -> Stored | None:
    """The median of the readings between two times, valid from the first."""
    rows: list[np.ndarray] = []
    for frame in read_frames(db, node_id(db, node), CAPACITANCE, since):
        batch = Batch.from_bytes(frame.packets[0])
        times = frame.captured - batch.ages.astype(float)
        if len(within := batch.values[(times >= since) & (times <= until)]):
            if rows and len(rows[0]) != within.shape[1]:
                raise SparsefieldError(f"the number of columns from {node} changes in that time")
            rows.extend(within)
            named = batch.named
        if frame.captured > until or len(rows) >= _MOST_FRAMES:
            break
    if not rows:
        return None
    median = typical(np.array(rows, float)).astype("<f8")
    return Stored(state, since, "stream", len(rows), named, median.tobytes())


def put_in_force(
    db: Connection, node: str, sensor: Sensor, new: list[Stored], valid_from: float | None
) -> None:
    """Refuses what does not fit the other state. Backdating has the readings solved again."""
    if valid_from is not None:
        new = [dataclasses.replace(stored, valid_from=valid_from) for stored in new]
    with transaction(db):
        known = calibrations_for(db, node, sensor) + new
        empty, full = (in_force(known, state, new[0].valid_from) for state in STATES)
        if empty and full:
            calibration_of(sensor, empty, full)
        for stored in new:
            arrange(sensor, stored.values, stored.named)
            add_calibration(db, node, stored)
        heard = find_node(db, node)
        if heard is not None and valid_from is not None:
            requeue(db, heard, CAPACITANCE)
