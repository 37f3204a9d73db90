"""RSOPNMFDR under its paper's conditions (Tables 2 and 4 to 7, Figure 17), and without them.

Those conditions: the basis comes from the very frames that are reconstructed, and the readings
from the linear model. The paper prints no coordinates, so the frames are ours: 20 mm rods in an
80 mm square, and three layered scenes for Table 7.

Run: python -m benchmarks.ect_paper
"""

from dataclasses import dataclass

import numpy as np

from basestation.ect.api import image_error
from basestation.ect.basis import rsopnmf
from basestation.ect.forward import calibration_readings, sensitivity_matrix
from basestation.ect.methods.base import Setup
from basestation.ect.methods.classical import Landweber
from basestation.ect.methods.published import Published
from basestation.ect.rsopnmfdr import Weights
from basestation.ect.sensor import PRESETS, pixel_centres
from basestation.ect.simulation import general_basis, simulate, to_grid
from benchmarks.ect_scenes import print_row

SENSOR = PRESETS["square12"]
DRAWS = 20
CASE_6 = Weights(sparsity=1, temporal=0.1)
ROD_CENTRES = (
    [(-0.5, 0.5)],
    [(0.5, 0.5), (-0.5, -0.5)],
    [(0, 0.55), (-0.55, 0), (0.5, -0.5)],
    [(0.1, -0.1)],
)
# Noise level (eq 43), σ₂ (eq 44), and the paper's errors.
PUBLISHED = (
    ("2", 0, 0, "0.71 1.49 3.33 0.29"),
    ("4", 0.05, 0, "0.78 1.97 3.60 0.78"),
    ("4", 0.16, 0, "2.91 3.39 5.32 1.83"),
    ("4", 0.30, 0, "3.17 5.38 8.51 4.72"),
    ("5", 0, 0.002, "1.43 3.29 4.53 0.43"),
    ("5", 0, 0.004, "2.85 3.49 8.23 2.25"),
    ("6", 0.05, 0.001, "1.67 2.42 4.47 1.78"),
    ("6", 0.10, 0.003, "3.27 3.39 7.85 3.86"),
)
PUBLISHED_7 = ((0.03, "6.43 3.31 7.06"), (0.08, "7.58 3.34 7.61"), (0.15, "9.36 4.22 9.64"))


@dataclass(frozen=True)
class Perturbed(Setup):
    sensitivity: np.ndarray = None


def rod_frames():
    x, y = pixel_centres(256)
    rods = [[np.hypot(x - a, y - b) < 0.25 for a, b in centres] for centres in ROD_CENTRES]
    return np.array([np.any(frame, axis=0) for frame in rods], np.float32)


def layered_frames():
    x, y = pixel_centres(256)
    return np.array([y + 0 * x < level for level in (-0.5, -0.25, 0)], np.float32)


def errors(fills, basis, level=0.0, spread=0.0, weights=None, readings=None):
    """Each frame's error, as a mean over draws of the noise."""
    sensitivity, random = sensitivity_matrix(SENSOR), np.random.default_rng(0)
    clean = fills @ sensitivity.T if readings is None else readings
    results = []
    for _ in range(DRAWS if level or spread else 1):
        noise = random.standard_normal(clean.shape)
        noisy = clean + noise * level * np.linalg.norm(clean) / np.linalg.norm(noise)
        perturbed = sensitivity + random.normal(0, spread, sensitivity.shape)
        setup = Perturbed(SENSOR, own_basis=basis, weights=weights, sensitivity=perturbed)
        results.append(_error(fills, Published(setup).invert(noisy)))
    return np.mean(results, axis=0)


def _error(fills, estimate):
    return image_error(SENSOR.to_pictures(fills), SENSOR.to_pictures(estimate))


def _listed(values):
    return " ".join(f"{value:.2f}" for value in values)


def main():
    fine = rod_frames()
    fills = to_grid(fine, 32).reshape(4, -1)
    basis, sensitivity = rsopnmf(fills, rank=4), sensitivity_matrix(SENSOR)
    print_row("Table", "noise", "σ₂", "paper", "here")
    plain = _error(fills, Landweber(Setup(SENSOR)).invert(fills @ sensitivity.T))
    print_row("2, Landweber", "0%", "0", "12.62 15.09 18.84 14.61", _listed(plain))
    for table, level, spread, paper in PUBLISHED:
        ours = _listed(errors(fills, basis, level, spread))
        print_row(table, f"{level:.0%}", f"{spread:g}", paper, ours)
    layers = to_grid(layered_frames(), 32).reshape(3, -1)
    for name, weights in (("7, its own weights", CASE_6), ("7, Table 2's weights", None)):
        for level, paper in PUBLISHED_7:
            ours = errors(layers, rsopnmf(layers, rank=3), level, weights=weights)
            print_row(name, f"{level:.0%}", "0", paper, _listed(ours))

    empty, full = calibration_readings(SENSOR)
    physical = (simulate(SENSOR, 1 + 1.6 * fine)[0] - empty) / (full - empty)
    print_row("basis", "linear readings", "finite-element readings")
    bases = {f"own frames, rank {rank}": rsopnmf(fills, rank) for rank in (1, 2, 3, 4, 8)}
    for name, choice in (bases | {"general, rank 100": general_basis(SENSOR)}).items():
        print_row(
            name, errors(fills, choice).mean(), errors(fills, choice, readings=physical).mean()
        )


if __name__ == "__main__":
    main()
