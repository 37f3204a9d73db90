"""The worker's side: solve a job's batches, and keep summaries and a tomogram a second."""

import functools
import json
from sqlite3 import Connection

import numpy as np

from basestation.ect.flags import Health
from basestation.ect.solver import Solver
from basestation.ect.water import mean_water, volume_ml
from basestation.kinds.base import Job, Solved
from basestation.kinds.capacitance.calibrations import add_calibration
from basestation.kinds.capacitance.results import SUMMARY
from basestation.kinds.capacitance.stream import SolvedBatch, Stream
from basestation.kinds.capacitance.tomograms import save_tomograms
from basestation.kinds.capacitance.window import Window


class CapacitanceSolver:
    def solve(self, db: Connection, job: Job) -> Solved:
        stream = Stream(db, job.node, job.settings, Window.from_bytes(job.memory))
        batches = [stream.solve(frame) for frame in job.frames]
        if job.preview and stream.has_unsaved_calibrations:
            batches = []  # A calibration from the settings is dated by the batches in their order.
        results = [(batch, _summary(stream.solver, batch)) for batch in batches]
        save = functools.partial(_save, job=job, solver=stream.solver, results=results)
        return Solved(save, stream.window.to_bytes())


def _summary(solver: Solver, batch: SolvedBatch) -> np.ndarray:
    solved = batch.tomograms
    summary = np.empty(len(batch.times), SUMMARY)
    summary["fraction"], summary["flags"] = solved.fraction, solved.flags
    summary["water"] = mean_water(solver.sensor, solved.permittivity)
    bits = 1 << np.arange(solved.health.shape[1])
    for name, state in (("dead", Health.DEAD), ("stuck", Health.STUCK)):
        summary[name] = (solved.health == state) @ bits
    return summary


def _save(
    db: Connection, job: Job, solver: Solver, results: list[tuple[SolvedBatch, np.ndarray]]
) -> None:
    keep = functools.cache(lambda c: c and (c.id or add_calibration(db, job.node, c)))
    for batch, summary in results:
        runs = json.dumps([[count, *map(keep, pair)] for count, pair in batch.runs])
        row = (
            *(batch.frame_id, job.settings.method, solver.network),
            *(runs, volume_ml(solver.sensor), summary.tobytes()),
        )
        db.execute(f"REPLACE INTO capacitance_batches VALUES ({', '.join('?' * len(row))})", row)
        pictures = batch.tomograms.permittivity
        save_tomograms(db, job.node_id, batch.frame_id, solver.sensor, batch.times, pictures)
