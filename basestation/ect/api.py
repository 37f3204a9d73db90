"""Tomograms from arrays, in one call."""

from pathlib import Path
from typing import Any

import numpy as np

from basestation.ect.calibration import Calibration, arrange
from basestation.ect.sensor import Sensor
from basestation.ect.sensor_file import load_sensor
from basestation.ect.solver import Solver, Tomograms


def reconstruct(
    readings: np.ndarray,
    sensor: Sensor | str | Path,
    empty: np.ndarray | None,
    full: np.ndarray | None,
    method: str = "auto",
    **options: Any,
) -> Tomograms:
    """The tomograms of `readings`, which are [frames, columns] in the sensor's pair order.

    `sensor` may be a preset's name or a sensor file. `empty` and `full` are its calibrations, as
    one row or several; one of them may be None.
    `method` and any other `options` are as for `Solver`.
    """
    if not isinstance(sensor, Sensor):
        sensor = load_sensor(sensor)
    readings = arrange(sensor, readings)
    states = (None if state is None else arrange(sensor, state) for state in (empty, full))
    calibration = Calibration(sensor, *states)
    calibration.check_order(readings)
    return Solver(sensor, method, **options).solve_raw(calibration, readings)


def image_error(truth: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """Eq 42 for each frame, in %, over the pixels where the truth is a number."""
    known = np.isfinite(truth)
    true = np.where(known, truth, 0).astype(float)
    wrong = np.where(known, estimate, 0) - true
    return 100 * np.linalg.norm(wrong, axis=(-2, -1)) / np.linalg.norm(true, axis=(-2, -1))
