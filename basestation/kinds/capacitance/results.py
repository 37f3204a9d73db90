"""What is stored for each reading: phase fraction, water content, electrode health and flags."""

import dataclasses
import itertools
import json
from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from basestation.ect.flags import Health
from basestation.store.frames import IN_CAPTURE_ORDER, frames_by_id
from node.protocol.batch import Batch
from node.protocol.envelope import CAPACITANCE
from node.protocol.pairs import MAX_ELECTRODES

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
    method: str | None
    network: str | None
    calibrations: str | None

    @property
    def health(self) -> np.ndarray:
        """[readings, electrodes] of `Health`, once it is solved."""
        assert self.summary is not None
        bits = np.arange(MAX_ELECTRODES)
        dead, stuck = (self.summary[name][:, None] >> bits & 1 for name in ("dead", "stuck"))
        return dead * Health.DEAD + stuck * Health.STUCK

    def only(self, chosen: np.ndarray) -> "StoredBatch":
        """With the readings for which `chosen` is true."""
        rows = {name: getattr(self.batch, name)[chosen] for name in ("values", "ages", "stamps")}
        cut = self._replace(times=self.times[chosen], batch=dataclasses.replace(self.batch, **rows))
        if self.summary is None or self.calibrations is None:
            return cut
        each = [[1, *pair] for count, *pair in json.loads(self.calibrations) for _ in range(count)]
        runs = json.dumps(list(itertools.compress(each, chosen)))
        return cut._replace(summary=self.summary[chosen], calibrations=runs)

    def provenance(self) -> Iterator[str]:
        """For each reading, the cells of its `PROVENANCE`."""
        runs = json.loads(self.calibrations or f"[[{len(self.times)}, null, null]]")
        for count, *pair in runs:
            yield from [",".join(str(c or "") for c in (self.method, self.network, *pair))] * count


def latest_times(captured: float, batch: Batch) -> np.ndarray:
    """The latest that each reading's time can be. Its age is rounded, and so is a time typed in."""
    ages = batch.ages.astype(float)
    return captured - ages + 1e-3 + 1e-7 * np.abs(ages)


def forget_results(db: Connection, node_id: int) -> None:
    db.execute("DELETE FROM tomograms WHERE node_id = ?", (node_id,))
    db.execute(
        "DELETE FROM capacitance_batches"
        " WHERE frame_id IN (SELECT id FROM frames WHERE node_id = ?)",
        (node_id,),
    )


def read_batches(
    db: Connection, node_id: int, since: float = 0.0, until: float = float("inf")
) -> Iterator[StoredBatch]:
    """In capture order, those whose last reading lies between two Unix times."""
    rows = db.execute(
        "SELECT f.id, summary, volume_ml, method, network, calibrations"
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
            yield StoredBatch(times, batch, results, volume, *provenance)
