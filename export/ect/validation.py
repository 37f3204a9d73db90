"""Scoring capacitance models on scenes that none was trained on, through the users' solver."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from basestation.ect import scenes
from basestation.ect.api import image_error
from basestation.ect.sensor import Sensor
from basestation.ect.simulation import draw, quick_readings, to_grid
from basestation.ect.solver import Solver
from node.errors import SparsefieldError

_SCENES = 200
_NOISE = 0.01  # of the normalised readings


def errors_of(folders: Sequence[Path], sensor: Sensor) -> list[float]:
    """Each model's mean image error in %. It is infinite where a folder has none for `sensor`."""
    family = scenes.any_soil if sensor.soil else scenes.any_flow
    fills = np.array([draw(sensor, family, seed, detail=4) for seed in range(_SCENES)])
    readings = quick_readings(sensor, fills)
    readings = readings + np.random.default_rng(0).normal(0, _NOISE, readings.shape)
    truth = sensor.to_pictures(to_grid(fills, sensor.grid)[:, sensor.inside])

    def error(folder: Path) -> float:
        try:
            solver = Solver(sensor, model=folder)
        except (SparsefieldError, OSError):
            return math.inf
        # One at a time, as the scenes are no series.
        solved = [solver.solve(frame[None]).permittivity[0] for frame in readings]
        return float(image_error(truth, np.array(solved)).mean())

    return [error(folder) for folder in folders]
