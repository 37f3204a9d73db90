"""Taking a calibration from a sensor's readings."""

import math
import time
from collections.abc import Callable, Iterator
from sqlite3 import Connection

import numpy as np

from basestation.ect.calibration import typical
from basestation.kinds.capacitance.calibrations import Stored
from basestation.kinds.capacitance.results import latest_times
from basestation.store.frames import read_frames
from basestation.store.nodes import node_id
from basestation.support.times import utc
from node.errors import SparsefieldError
from node.protocol.batch import Batch
from node.protocol.envelope import CAPACITANCE

_MOST_FRAMES = 20_000


def record_live(
    db: Connection,
    node: str,
    state: str,
    seconds: float,
    wait_seconds: float,
    is_abandoned: Callable[[], bool] = bool,
) -> Stored:
    """From the next `seconds` of readings, or from a slower sensor's next one."""
    started = time.time()
    while not is_abandoned():
        if time.time() >= started + seconds and next_reading(db, node, started) is not None:
            return from_stream(db, node, state, started, time.time())
        if time.time() > started + seconds + wait_seconds:
            raise SparsefieldError(
                f"no reading came from {node} in {seconds + wait_seconds:g} seconds"
            )
        time.sleep(0.1)
    raise SparsefieldError("the recording was abandoned")


def next_reading(db: Connection, node: str, since: float) -> float | None:
    """The time of the first from `since` on."""
    return next((float(times[0]) for _, times, _ in _between(db, node, since, math.inf)), None)


def from_stream(db: Connection, node: str, state: str, since: float, until: float) -> Stored:
    """The median of the readings between two times, valid from the first."""
    rows: list[np.ndarray] = []
    for values, _, named in _between(db, node, since, until):  # noqa: B007
        if rows and len(rows[0]) != values.shape[1]:
            raise SparsefieldError(f"the number of columns from {node} changes in that time")
        rows.extend(values)
        if len(rows) >= _MOST_FRAMES:
            break
    if not rows:
        raise SparsefieldError(f"no reading in the {until - since:g} s from {utc(since)}")
    table = np.array(rows, float)
    if len(level := np.unique(table[np.isfinite(table)])) == 1:
        raise SparsefieldError(f"every reading then is {level[0]:g}: check the sensor's cable")
    return Stored(state, since, "stream", len(rows), named, typical(table).astype("<f8").tobytes())


def _between(
    db: Connection, node: str, since: float, until: float
) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
    for frame in read_frames(db, node_id(db, node), CAPACITANCE, since - 1):
        batch = Batch.from_bytes(frame.packets[0])
        times = frame.captured - batch.ages.astype(float)
        latest = latest_times(frame.captured, batch)
        if (within := (latest >= since) & (2 * times - latest <= until)).any():
            yield batch.values[within], times[within], batch.named
        if frame.captured > until:
            return
