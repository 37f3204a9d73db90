"""What is stored for each reading: phase fraction, water content, electrode health and flags."""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from basestation.store.frames import IN_CAPTURE_ORDER, frames_by_id
from node.protocol.batch import Batch
from node.protocol.envelope import CAPACITANCE

# Bit k of `dead` and `stuck` is electrode k + 1. `flags` is basestation.ect.flags.Flag.
SUMMARY = np.dtype(
    [("fraction", "<f4"), ("water", "<f4"), ("dead", "<u4"), ("stuck", "<u4"), ("flags", "u1")]
)
PROVENANCE = ("method", "network", "empty_calibration", "full_calibration")


class StoredBatch(NamedTuple):
    times: np.ndarray
    batch: Batch
    summary: np.ndarray | None
    """None until the batch is solved."""
    volume_ml: float | None
    provenance: tuple[object, ...]
    """The `PROVENANCE` of the results."""


def read_batches(
    db: Connection, node_id: int, since: float = 0.0, until: float = float("inf")
) -> Iterator[StoredBatch]:
    """In capture order, those whose last reading lies between two Unix times."""
    rows = db.execute(
        "SELECT f.id, summary, volume_ml, method, network, empty_id, full_id"
        " FROM frames f LEFT JOIN capacitance_batches ON frame_id = f.id"
        " WHERE f.node_id = ? AND kind = ? AND captured BETWEEN ? AND ?"
        f" ORDER BY {IN_CAPTURE_ORDER.format('ASC')}",
        (node_id, CAPACITANCE, since, until),
    )
    for frame_id, summary, volume, *provenance in rows:
        for frame in frames_by_id(db, [frame_id]):
            batch = Batch.from_bytes(frame.packets[0])
            times = frame.captured - batch.ages.astype(float)
            results = summary and np.frombuffer(summary, SUMMARY)
            yield StoredBatch(times, batch, results, volume, tuple(provenance))
