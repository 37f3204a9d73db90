"""Turning an instrument's readings into those of the sensor as described, which a network knows.

The spans between the calibrations show where the electrodes really are, how wide they are and how
thick the wall is. They are free of offsets, and gains show as a misfit that holds the fit back.
"""

from dataclasses import replace

import numpy as np
import scipy

from basestation.ect.forward import ROUGH_RINGS, ForwardModel, calibration_readings
from basestation.ect.sensor import Sensor
from basestation.ect.simulation import quick_readings, training_scenes
from basestation.ect.tolerances import as_built

_MOST_ELECTRODES = 16  # More need a finer mesh, on which simulating takes minutes.
_SMALLEST_GAP = 0.02
_STEP, _STEPS, _REACH = 0.5, 4, 1.1  # of the tolerances
_SPREAD, _ELECTRODE_GAIN = 0.6, 0.02
_CHANNEL_GAINS = np.geomspace(0.005, 1, 12)
_SCENES, _NOISE = 448, 0.015


def find_adjustment(sensor: Sensor, span: np.ndarray) -> np.ndarray | None:
    """A matrix for normalised readings [frames, pairs], if they need one."""
    built = fit_as_built(sensor, span)
    if built is None:
        return None
    fills = training_scenes(replace(sensor, grid=32), 0, _SCENES, detail=2)
    wanted, given = quick_readings(sensor, fills), quick_readings(built, fills)
    gram = given.T @ given + _SCENES * _NOISE**2 * np.eye(len(span))
    return np.eye(len(span)) + np.linalg.solve(gram, given.T @ (wanted - given))


def fit_as_built(sensor: Sensor, span: np.ndarray) -> Sensor | None:
    """The likeliest instrument within the tolerances, unless that is the sensor itself."""
    geometry, known = sensor.geometry, np.isfinite(span)
    if geometry.screen or geometry.electrodes > _MOST_ELECTRODES or sensor.sensitivity is not None:
        return None
    empty, full = calibration_readings(sensor)
    # Behind a wall, the span of neighbours may be near zero. arcsinh is then linear, not a log.
    scale = 0.1 * full

    def levels(spans: np.ndarray) -> np.ndarray:
        return np.arcsinh(spans / scale)[known]

    def rough(errors: np.ndarray) -> np.ndarray:
        model = ForwardModel(as_built(sensor, errors[2:], *errors[:2]).geometry, ROUGH_RINGS)
        return levels(model.capacitances(sensor.high) - model.capacitances(sensor.low))

    gaps = levels(span / np.nanmedian(span / (full - empty))) - levels(full - empty)
    if np.abs(gaps).max() < _SMALLEST_GAP:
        return None
    errors = np.zeros(2 + geometry.electrodes)
    described = rough(errors)
    slopes = scipy.optimize.approx_fprime(errors, rough, _STEP)
    touches = (geometry.pairs[known, :, None] == np.arange(geometry.electrodes)).any(axis=1)
    spread = (
        _SPREAD**2 * slopes @ slopes.T
        + _ELECTRODE_GAIN**2 * (touches @ touches.T.astype(float))
        + 1
    )
    choices = [spread + gain**2 * np.eye(len(gaps)) for gain in _CHANNEL_GAINS]
    unexplained = gaps
    for _ in range(_STEPS):
        linear = unexplained + slopes @ errors
        costs = [linear @ np.linalg.solve(c, linear) + np.linalg.slogdet(c)[1] for c in choices]
        likeliest = _SPREAD**2 * slopes.T @ np.linalg.solve(choices[np.argmin(costs)], linear)
        errors = np.clip(errors + 0.8 * (likeliest - errors), -_REACH, _REACH)
        unexplained = gaps - (rough(errors) - described)
    # A pattern of gains can look like a little of any geometry, but is not explained by one.
    explained = np.std(unexplained) < 0.7 * np.std(gaps) and np.std(unexplained) < 0.1
    return as_built(sensor, errors[2:], *errors[:2]) if explained else None
