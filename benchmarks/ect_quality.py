"""Image error of every method on the reference readings, unlike scenes and soil.

Run: python -m benchmarks.ect_quality DIR
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from basestation.ect import scenes
from basestation.ect.methods import METHODS
from basestation.ect.methods.auto import Auto
from basestation.ect.methods.base import Setup
from basestation.ect.recordings import read_calibration, read_readings
from basestation.ect.sensor import PRESETS
from basestation.ect.simulation import scene_pictures, simulate
from basestation.ect.solver import Solver
from benchmarks.ect_scenes import UNLIKE, error_of, faint_rod, print_row

MOTIONS = ("rods", "discs", "stratified", "annular", "bubbles")


class WithoutFaults(Auto):
    def solve(self, frames):
        return super().solve(frames._replace(faulty=np.zeros_like(frames.faulty)))


class WithoutCleaning(Auto):
    def clean(self, readings, lost):
        return self.prior.fill(np.where(lost, 0, readings), lost), lost


class WithoutNetwork(Auto):
    def __init__(self, setup):
        class Untrained(Setup):
            model, prior, basis = None, setup.prior, setup.basis

        super().__init__(Untrained(setup.sensor))


class WithoutCorrection(Auto):
    def correct(self, fill, *_):
        return fill


STEPS = {
    "auto without step 1, faults": WithoutFaults,
    "auto without step 2, cleaning": WithoutCleaning,
    "auto without step 3, the network": WithoutNetwork,
    "auto without step 4, the correction": WithoutCorrection,
}


def score(solver, data, scene, **conditions):
    folder = data / solver.sensor.name
    calibration = read_calibration(solver.sensor, folder / "empty.csv", folder / "full.csv")
    readings = read_readings(folder / f"{scene}.csv", solver.sensor).values
    truth = np.load(folder / f"{scene}_truth.npy")
    states = (calibration.empty, calibration.full)
    return error_of(solver, readings, truth, calibration=states, **conditions)


def square(data):
    sensor = PRESETS["square12"]
    solvers = {method: Solver(sensor, method) for method in METHODS}
    solvers |= {name: Solver(sensor, method) for name, method in STEPS.items()}
    print_row("square12", "σ 0.01", "σ 0.05", "dead", "wild", "unrelated")
    for name, solver in solvers.items():
        # Each scene loses another electrode; the quick methods try all twelve.
        turns = range(1 if name == "landweber" else 12)
        cases = [
            [{"noise": 0.01}],
            [{"noise": 0.05}],
            [{"dead": turn} for turn in turns],
            [{"wild": 0.03}],
        ]
        means = [
            np.mean([_motion(solver, data, k, **case) for case in group for k in range(5)])
            for group in cases
        ]
        unrelated = np.mean([score(solver, data, "paper", seed=seed) for seed in range(10)])
        print_row(name, *means, unrelated)
    print_row("auto, σ 0.01", *(f"{s} {score(solvers['auto'], data, s):.1f}" for s in MOTIONS))


def _motion(solver, data, index, dead=None, **conditions):
    lost = () if dead is None else [(dead + 5 * index) % 12 + 1]
    return score(solver, data, MOTIONS[index], seed=index, dead=lost, **conditions)


def beside_landweber(name, cases):
    solvers = [Solver(PRESETS[name], method) for method in ("landweber", "auto")]
    for label, measure in cases.items():
        baseline, ours = map(measure, solvers)
        print_row(name, label, baseline, ours, f"{ours / baseline:.2f}")


def simulated(name, families, moments, noise=0.01):
    sensor = PRESETS[name]
    for family in families:
        readings, truth = simulate(sensor, scene_pictures(sensor, family, moments))
        measure = partial(error_of, readings=readings, truth=truth, noise=noise)
        beside_landweber(name, {f"{family.__name__}, σ {noise}": measure})


def main(data):
    square(data)
    print_row("sensor", "scene", "Landweber", "auto", "ratio")
    for name in ("circle8", "circle12", "circle16"):
        beside_landweber(name, {"rod": lambda solver: score(solver, data, "rod")})
    simulated("soil12", [scenes.front, scenes.uniform], [(seed, 0) for seed in range(500, 540)])
    moments = [(seed, 0) for seed in range(500, 508)]
    for name in ("square12", "circle12", "circle8"):
        simulated(name, UNLIKE, moments)
        simulated(name, [faint_rod], moments, noise=0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
