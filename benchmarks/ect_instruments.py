"""Image error on instruments that differ from their description, beside exact ones.

Run: python -m benchmarks.ect_instruments
"""

import numpy as np

from basestation.ect import scenes
from basestation.ect.api import image_error
from basestation.ect.calibration import Calibration
from basestation.ect.forward import calibration_readings
from basestation.ect.sensor import PRESETS
from basestation.ect.simulation import add_noise, scene_pictures, simulate
from basestation.ect.solver import Solver
from basestation.ect.tolerances import GAIN, as_built
from benchmarks.ect_scenes import print_row

FLOWS = (scenes.rods, scenes.bubbles, scenes.stratified, scenes.annular)
SOILS = (scenes.front, scenes.smooth, scenes.front, scenes.smooth)
INSTRUMENTS, SCENES = 4, 5


def errors(solver, number):
    """On an exact instrument; on another; and on that one if its channels' gains are unknown."""
    sensor, random = solver.sensor, np.random.default_rng(900 + number)
    shifts = random.uniform(-1, 1, sensor.geometry.electrodes)
    built = as_built(sensor, shifts, (-1) ** number, (-1) ** (number // 2))
    drift = 1 + random.uniform(-GAIN, GAIN, len(sensor.geometry.pairs))
    exact, other = (Calibration(sensor, *calibration_readings(each)) for each in (sensor, built))
    for kind, family in enumerate(SOILS if sensor.soil else FLOWS):
        moments = [(900 + 100 * number + 10 * kind + k, 0) for k in range(SCENES)]
        pictures = list(scene_pictures(sensor, family, moments))
        (ideal, truth), (real, _) = simulate(sensor, pictures), simulate(built, pictures)
        ideal, real = add_noise(sensor, ideal, 0.01, random), add_noise(built, real, 0.01, random)
        solved = (
            solver.solve_raw(exact, ideal),
            solver.solve_raw(other, drift * real),
            solver.solve(other.normalise(drift * real)),
        )
        yield [image_error(truth, each.permittivity).mean() for each in solved]


def main():
    print_row("sensor", "exact", "as built", "rise", "without the fit", "rise")
    for name, sensor in PRESETS.items():
        solver = Solver(sensor)
        exact, *others = np.mean([e for k in range(INSTRUMENTS) for e in errors(solver, k)], axis=0)
        print_row(name, exact, *(cell for e in others for cell in (e, f"{e / exact - 1:.0%}")))


if __name__ == "__main__":
    main()
