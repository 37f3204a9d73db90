"""Processor time for each frame, beside 500 Landweber steps in plain NumPy on one frame.

Run: OPENBLAS_NUM_THREADS=1 python -m benchmarks.ect_speed
"""

import time

import numpy as np

from basestation.ect import scenes
from basestation.ect.forward import calibration_readings, sensitivity_matrix
from basestation.ect.methods import METHODS
from basestation.ect.outputs import write_readings
from basestation.ect.sensor import PRESETS
from basestation.ect.simulation import add_noise, draw, quick_readings
from basestation.ect.solver import Solver
from benchmarks.ect_scenes import print_row

SENSOR = PRESETS["square12"]


def moving_readings(frames):
    """Noisy readings in pF/m of four kinds of flow, repeated to fill `frames`."""
    families = (scenes.rods, scenes.bubbles, scenes.stratified, scenes.annular)
    fills = [draw(SENSOR, family, 7, k / 60, detail=4) for family in families for k in range(32)]
    empty, full = calibration_readings(SENSOR)
    readings = empty + (full - empty) * quick_readings(SENSOR, np.array(fills))
    return add_noise(SENSOR, np.resize(readings, (frames, 66)), 0.01, np.random.default_rng(0))


def write_files(folder, frames):
    write_readings(folder / "readings.csv", SENSOR, moving_readings(frames))
    for state, values in zip(("empty", "full"), calibration_readings(SENSOR), strict=True):
        write_readings(folder / f"{state}.csv", SENSOR, values)


def plain_landweber(sensitivity, reading, step):
    fill = np.zeros(sensitivity.shape[1], sensitivity.dtype)
    for _ in range(500):
        fill = np.clip(fill + step * (sensitivity.T @ (reading - sensitivity @ fill)), 0, 1)


def microseconds(function, *arguments):
    times = []
    for _ in range(8):
        started = time.process_time()
        function(*arguments)
        times.append(time.process_time() - started)
    return 1e6 * np.median(times[1:])


def main():
    empty, full = calibration_readings(SENSOR)
    readings = (moving_readings(128) - empty) / (full - empty)
    sensitivity = sensitivity_matrix(SENSOR)
    step = float(np.linalg.norm(sensitivity, 2) ** -2)
    baseline = microseconds(plain_landweber, sensitivity, readings[0], step)
    single = microseconds(plain_landweber, np.float32(sensitivity), np.float32(readings[0]), step)
    print(f"500 Landweber steps on one frame: {baseline:.0f} µs, or {single:.0f} in float32")
    print_row("µs a frame", "128 at once", "16 at once", "1, after 15 earlier")
    for method in METHODS:
        solve = Solver(SENSOR, method).solve
        times = (
            microseconds(solve, readings) / 128,
            microseconds(solve, readings[:16]) / 16,
            microseconds(solve, readings[15:16], readings[:15]),
        )
        print_row(method, *(f"{each:.0f} ({baseline / each:.0f}×)" for each in times))


if __name__ == "__main__":
    main()
