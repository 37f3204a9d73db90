"""One sensor's batches, solved in order. The station and `ect solve` both come here."""

import dataclasses
import functools
import math
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from basestation.ect.calibration import arrange, typical
from basestation.ect.choices import STATES
from basestation.ect.recordings import read_readings
from basestation.ect.sensor import Sensor
from basestation.ect.solver import Solver, Tomograms
from basestation.kinds.base import Frame
from basestation.kinds.capacitance.calibrations import Stored
from basestation.kinds.capacitance.periods import (
    Pair,
    Period,
    calibration_of,
    calibrations_for,
    fault_of,
    pair_at,
    periods_of,
)
from basestation.kinds.capacitance.results import latest_times
from basestation.kinds.capacitance.settings import CapacitanceSettings
from basestation.kinds.capacitance.window import Window
from node.errors import PacketError, SparsefieldError
from node.protocol.batch import Batch


@dataclasses.dataclass(frozen=True)
class SolvedBatch:
    frame_id: int
    times: np.ndarray
    runs: list[tuple[int, Pair]]
    """How many readings in turn were solved with each pair of calibrations."""
    tomograms: Tomograms


class Stream:
    def __init__(
        self, db: Connection, node: str, settings: CapacitanceSettings, window: Window
    ) -> None:
        self.window = window
        self.solver = _solver(settings)
        self._settings = settings
        self._calibrations = calibrations_for(db, node, self.solver.sensor)

    def pass_over(self, frame: Frame) -> None:
        """Take a batch into the window without solving it."""
        self.window = self.window.after(frame, self._readings(frame)[1])

    @property
    def has_unsaved_calibrations(self) -> bool:
        return any(stored.id is None for stored in self._calibrations)

    def solve(self, frame: Frame) -> SolvedBatch:
        batch, readings = self._readings(frame)
        times = frame.captured - batch.ages.astype(float)
        periods = self._periods(float(times.min()))
        starts = [period.since for period in periods]
        own = np.searchsorted(starts, latest_times(frame.captured, batch), "right") - 1
        history = self.window.before(frame, readings.shape[1])
        # The whole batch with each, so that a new calibration leaves earlier readings as they were.
        solved = {k: self._solve_with(periods[k].pair, readings, history) for k in set(own)}
        runs = np.split(np.arange(len(own)), np.flatnonzero(np.diff(own)) + 1)
        tomograms = Tomograms.joined([solved[own[r[0]]][r[0] : r[-1] + 1] for r in runs])
        self.window = self.window.after(frame, readings)
        pairs = [(len(run), periods[own[run[0]]].pair) for run in runs]
        return SolvedBatch(frame.id, times, pairs, tomograms)

    def _solve_with(self, pair: Pair, readings: np.ndarray, history: np.ndarray) -> Tomograms:
        calibration = calibration_of(self.solver.sensor, pair)
        try:
            calibration.check_order(readings)
        except SparsefieldError as error:
            raise PacketError(str(error)) from None
        return self.solver.solve_raw(calibration, readings, history)

    def _readings(self, frame: Frame) -> tuple[Batch, np.ndarray]:
        batch = Batch.from_bytes(frame.packets[0])
        try:
            return batch, arrange(self.solver.sensor, batch.values, batch.named)
        except SparsefieldError as error:
            raise PacketError(str(error)) from None

    def _periods(self, when: float) -> list[Period]:
        """A file in the settings is a new calibration from the first batch that meets it."""
        sensor, known = self.solver.sensor, self._calibrations
        before = len(known)
        for state in STATES:
            if path := getattr(self._settings, state):
                given = from_file(path, sensor, state, "settings")
                earlier = [c for c in known if (c.state, c.source) == (state, "settings")]
                if not earlier or earlier[-1].readings != given.readings:
                    known.append(dataclasses.replace(given, valid_from=when))
        if len(known) > before and (fault := fault_of(sensor, pair_at(known, when))):
            raise SparsefieldError(f"the calibration files in its settings: {fault}")
        if periods := periods_of(sensor, tuple(known)):
            return periods
        newest = pair_at(known, math.inf)
        fault = fault_of(sensor, newest) if any(newest) else "there is no empty calibration yet"
        raise SparsefieldError(
            f"{fault}. Its readings are kept for later: record or withdraw calibrations on its "
            "page, or with sparsefield ect calibrate"
        )


def from_file(path: Path, sensor: Sensor, state: str, source: str) -> Stored:
    frames, readings = _read_file(path, path.stat().st_mtime_ns, sensor)
    return Stored(state, 0.0, source, frames, True, readings)


@functools.lru_cache(maxsize=256)
def _read_file(path: Path, changed: int, sensor: Sensor) -> tuple[int, bytes]:
    values = read_readings(path, sensor, timed=False).values
    return len(values), typical(values).astype("<f8").tobytes()


@functools.lru_cache(maxsize=2048)
def _solver(settings: CapacitanceSettings) -> Solver:
    """Sensors that differ only in their calibration share one."""
    if settings.empty or settings.full:
        return _solver(dataclasses.replace(settings, empty=None, full=None))
    return settings.load_solver()
