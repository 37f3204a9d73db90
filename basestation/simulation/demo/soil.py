"""The demo's capacitance node: a soil column that is watered from one side, again and again."""

import csv
import functools
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from basestation.ect import scenes
from basestation.ect.choices import STATES
from basestation.ect.forward import calibration_readings
from basestation.ect.outputs import write_readings
from basestation.ect.sensor import PRESETS
from basestation.ect.simulation import add_noise, quick_readings

_SENSOR = PRESETS["soil12"]
_WETTING, _DRYING = 16, 32  # readings


def prepare_demo(folder: Path, node: str, times: Sequence[float]) -> tuple[list[object], str]:
    """Writes a reading for each Unix time. Returns the node's options and its station settings."""
    folder.mkdir(parents=True, exist_ok=True)
    readings = [_reading(number) for number in range(len(times))]
    write_readings(folder / "readings.csv", _SENSOR, np.array(readings), np.array(times))
    lines = [f"[nodes.{node}.capacitance]", f'sensor = "{_SENSOR.name}"']
    for state, values in zip(STATES, calibration_readings(_SENSOR), strict=True):
        path = (folder / f"{state}.csv").resolve()
        write_readings(path, _SENSOR, values)
        lines.append(f"{state} = {json.dumps(str(path), ensure_ascii=False)}")
    return ["--capacitance", folder / "readings.csv"], "\n".join(lines) + "\n"


def append_reading(folder: Path, when: float) -> None:
    """One more reading, which a node that follows the recording sends at once."""
    with (folder / "readings.csv").open("r+", encoding="utf-8") as file:
        number = sum(1 for _ in file) - 1
        np.savetxt(file, [[when, *_reading(number)]], "%.14g", ",")


def report_demo(dumped: Path) -> str:
    with (dumped / "summary.csv").open(encoding="utf-8") as file:
        water = [float(row["water_ml"]) for row in csv.DictReader(file)]
    span = f"from {min(water):.0f} to {max(water):.0f} ml"
    return f"water went {span}; tomograms in {dumped.resolve()}"


def _reading(number: int) -> np.ndarray:
    cycle = _cycle()
    return add_noise(_SENSOR, cycle[number % len(cycle)], 0.003, np.random.default_rng(number))


@functools.cache
def _cycle() -> np.ndarray:
    """A front spreads from the side, and then the column dries evenly."""
    canvas = scenes.Canvas("round", 128, seed=0)
    depth = np.hypot(canvas.x + 0.3, canvas.y - 1)
    fronts = [0.5 + 0.5 * np.tanh((r - depth) / 0.15) for r in np.linspace(0.3, 1.6, _WETTING)]
    fills = np.array(fronts + [fronts[-1] * left for left in np.geomspace(0.9, 0.04, _DRYING)])
    empty, full = calibration_readings(_SENSOR)
    return empty + (full - empty) * quick_readings(_SENSOR, 0.05 + 0.85 * fills)
