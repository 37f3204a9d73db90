"""The demo's capacitance node: a soil column that is watered from one side."""

import csv
import json
from pathlib import Path

import numpy as np

from basestation.ect import scenes
from basestation.ect.outputs import write_readings
from basestation.ect.sensor import PRESETS
from basestation.ect.simulation import add_noise, calibration_readings, quick_readings

_SECONDS_APART = 600
_MOST_FRAMES = 500


def prepare_demo(folder: Path, node: str, frames: int) -> tuple[list[object], str]:
    """Writes the files, and returns the node's options and its part of the station's settings."""
    sensor, frames = PRESETS["soil12"], min(frames, _MOST_FRAMES)
    canvas = scenes.Canvas("round", 128, seed=0)
    depth = np.hypot(canvas.x + 0.3, canvas.y - 1)
    fills = np.array(
        [0.5 + 0.5 * np.tanh((r - depth) / 0.15) for r in np.linspace(0.3, 1.6, frames)]
    )
    empty, full = calibration_readings(sensor)
    readings = empty + (full - empty) * quick_readings(sensor, 0.05 + 0.85 * fills)
    readings = add_noise(sensor, readings, 0.003, np.random.default_rng(0))

    folder.mkdir(parents=True, exist_ok=True)
    write_readings(folder / "readings.csv", sensor, readings, _SECONDS_APART * np.arange(frames))
    lines = [f"[nodes.{node}.capacitance]", f'sensor = "{sensor.name}"']
    for state, values in (("empty", empty), ("full", full)):
        path = (folder / f"{state}.csv").resolve()
        write_readings(path, sensor, values)
        lines.append(f"{state} = {json.dumps(str(path), ensure_ascii=False)}")
    return ["--capacitance", folder / "readings.csv"], "\n".join(lines) + "\n"


def report_demo(dumped: Path) -> str:
    with (dumped / "summary.csv").open(encoding="utf-8") as file:
        water = [float(row["water_ml"]) for row in csv.DictReader(file)]
    return f"water went from {water[0]:.0f} to {water[-1]:.0f} ml; tomograms in {dumped.resolve()}"
