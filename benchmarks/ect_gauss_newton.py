"""`auto` beside a strong peer: nonlinear Gauss–Newton with total variation, frame by frame.

Run: OPENBLAS_NUM_THREADS=1 python -m benchmarks.ect_gauss_newton DIR
Without DIR it tunes the peer, on scenes of our own.
"""

import itertools
import sys
import time
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from basestation.ect import scenes
from basestation.ect.api import image_error
from basestation.ect.forward import ROUGH_RINGS, ForwardModel, calibration_readings
from basestation.ect.methods.base import PlainMethod
from basestation.ect.methods.classical import Tikhonov
from basestation.ect.recordings import read_calibration, read_readings
from basestation.ect.sensor import PRESETS
from basestation.ect.simulation import scene_pictures, simulate
from basestation.ect.solver import Solver
from benchmarks.ect_quality import MOTIONS
from benchmarks.ect_scenes import INTRICATE, print_row

SENSOR = PRESETS["square12"]


class GaussNewton(PlainMethod):
    """Minimises ½‖F(x) − y‖² + λ Σ √(|∇x|² + β²) over 0 ≤ x ≤ 1, for a square sensor.

    Each step has a fresh Jacobian and lagged diffusivity, holds the pixels that press on a bound,
    and is halved until the cost falls.
    """

    weight, rounding, steps = 3e-4, 0.002, 30

    def __init__(self, setup):
        super().__init__(setup)
        sensor, size = setup.sensor, setup.sensor.grid
        self._start, self._model = Tikhonov(setup), ForwardModel(sensor.geometry, ROUGH_RINGS)
        self._empty, full = calibration_readings(sensor, ROUGH_RINGS)
        self._span = full - self._empty
        step = sparse.diags_array([[-1.0] * (size - 1) + [0], [1.0] * (size - 1)], offsets=[0, 1])
        same = sparse.eye_array(size)
        self._slopes = [sparse.kron(same, step, "csr"), sparse.kron(step, same, "csr")]

    def invert(self, readings, earlier=0):
        starts = self._start.invert(readings, earlier).astype(float)
        return np.array(list(map(self._minimise, readings[earlier:], starts)))

    def _minimise(self, reading, fill):
        sensor = self.setup.sensor
        cost, residual, lengths = self._cost(reading, fill)
        for _ in range(self.steps):
            jacobian = self._model.jacobian(sensor.to_pictures(fill[None])[0], sensor.grid)
            jacobian *= (sensor.high - sensor.low) / self._span[:, None]
            diffusivity = sparse.diags_array(self.weight / lengths)
            penalty = sum(slope.T @ diffusivity @ slope for slope in self._slopes)
            gradient = jacobian.T @ residual + penalty @ fill
            free = ~((fill <= 1e-3) & (gradient > 0) | (fill >= 1 - 1e-3) & (gradient < 0))
            step = -np.sign(gradient) * 1e-3
            step[free] = -_solve(jacobian[:, free], penalty[free][:, free], gradient[free])
            for length in 0.5 ** np.arange(8):
                trial = np.clip(fill + length * step, 0, 1)
                if (found := self._cost(reading, trial))[0] < cost:
                    break
            else:
                break
            fill, gain, (cost, residual, lengths) = trial, 1 - found[0] / cost, found
            if gain < 1e-4:
                break
        return fill

    def _cost(self, reading, fill):
        picture = self.setup.sensor.to_pictures(fill[None])[0]
        residual = (self._model.capacitances(picture) - self._empty) / self._span - reading
        lengths = np.sqrt(sum(np.square(slope @ fill) for slope in self._slopes) + self.rounding**2)
        return residual @ residual / 2 + self.weight * lengths.sum(), residual, lengths


def _solve(jacobian, penalty, right):
    """(JᵀJ + P)⁻¹ right, by Woodbury's identity."""
    factors = splu((penalty + 1e-6 * sparse.eye_array(len(right))).tocsc())
    spread, plain = factors.solve(jacobian.T), factors.solve(right)
    inner = jacobian @ spread + np.eye(len(jacobian))
    return plain - spread @ np.linalg.solve(inner, jacobian @ plain)


def score(solver, readings, truth):
    """The mean error and the mean milliseconds, for frames that are solved alone."""
    noisy = readings + np.random.default_rng(0).normal(0, 0.01, readings.shape)
    if solver.network:
        solver.solve(noisy)  # loads the kernels
    started = time.process_time()
    pictures = np.array([solver.solve(frame[None]).permittivity[0] for frame in noisy])
    return image_error(truth, pictures).mean(), 1e3 * (time.process_time() - started) / len(noisy)


def simulated(families, seeds):
    pictures = (scene_pictures(SENSOR, f, [(seed, 0) for seed in seeds]) for f in families)
    readings, truth = simulate(SENSOR, itertools.chain(*pictures))
    empty, full = calibration_readings(SENSOR)
    return (readings - empty) / (full - empty), truth


def tune():
    flows = (scenes.rods, scenes.bubbles, scenes.stratified, scenes.annular)
    readings, truth = simulated(flows, [600, 601])
    print_row("λ", "β", "error", "ms")
    for weight, rounding in itertools.product((3e-5, 1e-4, 3e-4, 1e-3), (0.002, 0.01, 0.1)):
        method = type("Tried", (GaussNewton,), {"weight": weight, "rounding": rounding})
        print_row(f"{weight:g}", f"{rounding:g}", *score(Solver(SENSOR, method), readings, truth))


def main(data):
    folder = data / SENSOR.name
    calibration = read_calibration(SENSOR, folder / "empty.csv", folder / "full.csv")
    readings = [read_readings(folder / f"{name}.csv", SENSOR).values[::20] for name in MOTIONS]
    truth = [np.load(folder / f"{name}_truth.npy")[::20] for name in MOTIONS]
    sets = {
        "reference motions": (calibration.normalise(np.vstack(readings)), np.vstack(truth)),
        "seven unlike shapes": simulated(INTRICATE, range(500, 503)),
    }
    print_row("square12", "Gauss–Newton", "ms", "auto", "ms", "error ratio", "speed ratio")
    for name, each in sets.items():
        peer, ours = (score(Solver(SENSOR, method), *each) for method in (GaussNewton, "auto"))
        ratios = f"{ours[0] / peer[0]:.2f}", f"{peer[1] / ours[1]:.0f}×"
        print_row(name, peer[0], f"{peer[1]:.0f}", ours[0], f"{ours[1]:.2f}", *ratios)


if __name__ == "__main__":
    main(Path(sys.argv[1])) if sys.argv[1:] else tune()
