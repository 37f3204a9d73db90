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
from benchmarks.ect_scenes import INTRICATE, print_row

SENSOR = PRESETS["square12"]
SLOW = [32 * flow + frame for flow in range(4) for frame in range(15, 32, 4)]


def moving_readings(frames):
    """Noisy readings in pF/m of four kinds of flow, repeated to fill `frames`."""
    families = (scenes.rods, scenes.bubbles, scenes.stratified, scenes.annular)
    fills = [draw(SENSOR, family, 7, k / 60, detail=4) for family in families for k in range(32)]
    empty, full = calibration_readings(SENSOR)
    readings = empty + (full - empty) * quick_readings(SENSOR, np.array(fills))
    return add_noise(SENSOR, np.resize(readings, (frames, 66)), 0.01, np.random.default_rng(0))


def unlike_readings():
    fills = [draw(SENSOR, family, seed, detail=4) for family in INTRICATE for seed in range(8)]
    readings = quick_readings(SENSOR, np.array(fills))
    return readings + np.random.default_rng(0).normal(0, 0.01, readings.shape)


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
    print_row("µs a frame", "128 at once", "16 at once", "1 after 15: median", "1 after 15: mean")
    for method in METHODS:
        solve = Solver(SENSOR, method).solve
        slow = [
            microseconds(solve, readings[k : k + 1], readings[k - 15 : k])
            for k in SLOW[:: 8 if method == "landweber" else 1]
        ]
        times = (
            microseconds(solve, readings) / 128,
            microseconds(solve, readings[:16]) / 16,
            np.median(slow),
            np.mean(slow),
        )
        print_row(method, *(f"{each:.0f} ({baseline / each:.0f}×)" for each in times))
    for name, sensor, frames in (
        ("auto, unlike shapes", SENSOR, unlike_readings()),
        ("auto, no network", SENSOR.between(1, 2.4), readings[:56]),
    ):
        solve = Solver(sensor).solve
        alone = np.mean([microseconds(solve, frame[None]) for frame in frames[::8]])
        print(f"{name}: {microseconds(solve, frames) / 56:.0f} µs, 56 at once; {alone:.0f} alone")


if __name__ == "__main__":
    main()
