import dataclasses

import numpy as np
import pytest

from basestation.ect import scenes
from basestation.ect.forward import calibration_readings
from basestation.ect.outputs import write_readings
from basestation.ect.sensor import PRESETS, Sensor
from basestation.ect.simulation import (
    add_noise,
    draw,
    quick_readings,
    to_grid,
)


@dataclasses.dataclass(frozen=True)
class Recording:
    sensor: Sensor
    readings: np.ndarray
    truth: np.ndarray
    empty: np.ndarray
    full: np.ndarray

    def noisy(self, noise=0.01, **faults):
        return add_noise(self.sensor, self.readings, noise, np.random.default_rng(1), **faults)

    def normalise(self, readings):
        return (readings - self.empty) / (self.full - self.empty)

    def write(self, folder):
        times = np.arange(len(self.readings)) / 10
        write_readings(folder / "readings.csv", self.sensor, self.readings, times)
        write_readings(folder / "empty.csv", self.sensor, self.empty)
        write_readings(folder / "full.csv", self.sensor, self.full)
        return folder


@pytest.fixture(scope="session")
def record():
    def recording(sensor, family, moments):
        fills = np.array([draw(sensor, family, *moment, detail=4) for moment in moments])
        empty, full = calibration_readings(sensor)
        truth = sensor.to_pictures(to_grid(fills, sensor.grid)[:, sensor.inside])
        readings = empty + (full - empty) * quick_readings(sensor, fills)
        return Recording(sensor, readings, truth, empty, full)

    return recording


@pytest.fixture(scope="session")
def motion(record):
    return record(PRESETS["square12"], scenes.bubbles, [(3, k / 100) for k in range(32)])
