"""One sensor's batches, solved in order. The station and `ect solve` both come here."""

import dataclasses
import functools
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from basestation.ect.calibration import Calibration, arrange, typical
from basestation.ect.sensor import Sensor
from basestation.ect.solver import Solver, Tomograms
from basestation.ect.tables import read_readings
from basestation.kinds.base import Frame
from basestation.kinds.capacitance.calibrations import STATES, Stored, in_force, list_calibrations
from basestation.kinds.capacitance.settings import CapacitanceSettings
from basestation.kinds.capacitance.window import Window
from node.errors import PacketError, SparsefieldError
from node.protocol.batch import Batch
from node.protocol.pairs import usual_counts


@dataclasses.dataclass(frozen=True)
class SolvedBatch:
    frame_id: int
    times: np.ndarray
    empty: Stored
    full: Stored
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

    def solve(self, frame: Frame) -> SolvedBatch:
        batch, readings = self._readings(frame)
        empty, full = (self._in_force(state, frame.captured) for state in STATES)
        calibration = calibration_of(self.solver.sensor, empty, full)
        try:
            calibration.check_order(readings)
        except SparsefieldError as error:
            raise PacketError(str(error)) from None
        history = self.window.before(frame, readings.shape[1])
        normalised = (
            calibration.normalise(values, self._settings.normalisation)
            for values in (readings, history)
        )
        tomograms = self.solver.solve(*normalised)
        self.window = self.window.after(frame, readings)
        times = frame.captured - batch.ages.astype(float)
        return SolvedBatch(frame.id, times, empty, full, tomograms)

    def _readings(self, frame: Frame) -> tuple[Batch, np.ndarray]:
        batch = Batch.from_bytes(frame.packets[0])
        try:
            return batch, arrange(self.solver.sensor, batch.values, batch.named)
        except SparsefieldError as error:
            raise PacketError(str(error)) from None

    def _in_force(self, state: str, when: float) -> Stored:
        """A file in the settings is a new calibration from the first batch that meets it."""
        if path := getattr(self._settings, state):
            given = from_file(path, self.solver.sensor, state, "settings")
            earlier = [c for c in self._calibrations if (c.state, c.source) == (state, "settings")]
            if not earlier or earlier[-1].readings != given.readings:
                self._calibrations.append(dataclasses.replace(given, valid_from=when))
        if stored := in_force(self._calibrations, state, when):
            return stored
        raise SparsefieldError(
            f"there is no {state} calibration yet, so its readings are kept for later. "
            f"Record one with: sparsefield ect calibrate --record {state}"
        )


def calibrations_for(db: Connection, node: str, sensor: Sensor) -> list[Stored]:
    """Without those from a time when the node had a sensor of another electrode count."""
    counts = usual_counts([sensor.geometry.electrodes])
    return [stored for stored in list_calibrations(db, node) if len(stored.values) in counts]


def from_file(path: Path, sensor: Sensor, state: str, source: str) -> Stored:
    frames, readings = _read_file(path, path.stat().st_mtime_ns, sensor)
    return Stored(state, 0.0, source, frames, True, readings)


@functools.lru_cache(maxsize=256)
def _read_file(path: Path, changed: int, sensor: Sensor) -> tuple[int, bytes]:
    values = read_readings(path, sensor).values
    return len(values), typical(values).astype("<f8").tobytes()


@functools.lru_cache(maxsize=256)
def calibration_of(sensor: Sensor, empty: Stored, full: Stored) -> Calibration:
    return Calibration(sensor, *(arrange(sensor, c.values, c.named) for c in (empty, full)))


@functools.lru_cache(maxsize=2048)
def _solver(settings: CapacitanceSettings) -> Solver:
    """Sensors that differ only in their calibration share one."""
    if settings.empty or settings.full:
        return _solver(dataclasses.replace(settings, empty=None, full=None))
    return settings.load_solver()
