"""Checking a sensor's description against its calibrations, and fitting its wall and cover."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from basestation.ect.forward import ROUGH_RINGS, ForwardModel, calibration_readings, rings_for
from basestation.ect.patterns import by_separation
from basestation.ect.sensor import Geometry, Sensor
from basestation.ect.tolerances import COVER, WALL

# As a share of the capacitances. Above it, a fit decides.
_LARGEST_GAP = 0.08
WORST_FIT = 0.1
_QUICK_RINGS = 16
# The wall and its permittivity, the cover, and the screen.
_LEAST, _MOST = np.array([0.004, 1, 0.2, 0.04]), np.array([0.6, 30, 0.97, 1.5])


class Fit(NamedTuple):
    sensor: Sensor
    before: float
    """How far the calibrations are from the description, as a share of their values."""
    after: float


def better_description(sensor: Sensor, empty: np.ndarray, full: np.ndarray) -> Fit | None:
    """One that explains the calibrations where the sensor's own does not.

    A description passes if it fits either way that instruments have: a gain for each channel and
    no offset, or one gain and an offset for each. With both for each, nothing can be told.
    """
    geometry, (low, high) = sensor.geometry, calibration_readings(sensor, ROUGH_RINGS)
    with np.errstate(all="ignore"):
        ratios = np.log(by_separation(geometry, full / empty * low / high))
        gain = np.nanmedian((full - empty) / (high - low))
        spans = by_separation(geometry, ((full - empty) / gain - (high - low)) / high)
    equalised = not np.nanmax(empty) - np.nanmedian(empty) > 0.1 * np.nanmedian(full - empty)
    if equalised or min(np.fmax.reduce(np.abs(gaps)) for gaps in (ratios, spans)) < _LARGEST_GAP:
        return None
    fit = fit_description(sensor, empty, full, _QUICK_RINGS)
    explains = fit.after < min(fit.before / 3, WORST_FIT)
    return fit if explains and not _within_tolerances(sensor, fit.sensor.geometry) else None


def _within_tolerances(sensor: Sensor, fitted: Geometry) -> bool:
    """Twice those that the networks are trained for. A wall acts by thickness over permittivity."""
    both = (sensor.geometry, fitted)
    ours, theirs = (sensor.high * each.wall / each.wall_permittivity for each in both)
    covers = cover_of(fitted) / cover_of(sensor.geometry)
    return abs(theirs - ours) < 2 * WALL * ours + 0.02 and abs(covers - 1) < 2 * COVER


def fit_description(
    sensor: Sensor, empty: np.ndarray, full: np.ndarray, rings: int = ROUGH_RINGS
) -> Fit:
    """For an instrument with one gain and one offset. Of two fits, the simpler is preferred."""
    described = sensor.geometry
    rings = rings_for(described, rings)
    known = np.isfinite(empty + full)

    def pattern(*states: np.ndarray) -> np.ndarray:
        found = np.concatenate(
            [by_separation(described, np.where(known, s, np.nan)) for s in states]
        )
        return found[np.isfinite(found)]

    measured = pattern(empty, full)

    def gaps(geometry: Geometry) -> np.ndarray:
        model = ForwardModel(geometry, rings)
        expected = pattern(model.capacitances(sensor.low), model.capacitances(sensor.high))
        gain, offset = np.polyfit(expected, measured, 1, w=1 / expected)
        return ((measured - offset) / gain / expected - 1) / np.sqrt(len(measured))

    def solve(free: list[int], start: np.ndarray) -> tuple[float, Geometry]:
        def built(logs: np.ndarray) -> Geometry:
            values = _parameters(described) * [0 in free, 1, 1, 1]
            values[free] = _LEAST[free] * np.exp(logs - 1)
            return _with_parameters(described, values)

        def slopes(logs: np.ndarray) -> np.ndarray:
            """By long steps, as the mesh changes in jumps."""
            steps = np.where(logs + 0.15 < bounds[1], 0.15, -0.15)
            return scipy.optimize.approx_fprime(logs, lambda at: gaps(built(at)), steps)

        first, *bounds = (
            1 + np.log(np.clip(values, _LEAST, _MOST) / _LEAST)[free]
            for values in (start, _LEAST, _MOST)
        )
        found = scipy.optimize.least_squares(
            lambda logs: gaps(built(logs)), first, slopes, bounds, ftol=0.03, max_nfev=12
        )
        return float(np.linalg.norm(found.fun)), built(found.x)

    before = float(np.linalg.norm(gaps(described)))
    own, guess = _parameters(described), np.array([0.08, 3, 0.8, 0.3])
    start = np.where(own[[0, 0, 2, 3]] > 0, own, guess)
    choices = [[0, 1, 2, 3]] if described.screen else [[0, 1, 2], [0, 1, 2, 3]]
    best = (before, described)
    for free in [2], *choices:
        if best[0] > 0.005 and (found := solve(free, start))[0] < 0.6 * best[0]:
            best = found
    return Fit(replace(sensor, geometry=best[1]), before, best[0])


def in_words(sensor: Sensor) -> str:
    geometry, millimetres = sensor.geometry, sensor.size_mm / 2
    wall = f"a wall of {geometry.wall * millimetres:.2g} mm and permittivity "
    wall = f"{wall}{geometry.wall_permittivity:.2g}" if geometry.wall else "no wall"
    screen = f", a screen at {geometry.screen * millimetres:.2g} mm" * bool(geometry.screen)
    return f"{wall}{screen} and a cover of {cover_of(geometry):.2f}"


def cover_of(geometry: Geometry) -> float:
    return max(geometry.widths) / (max(geometry.widths) + geometry.narrowest_gap)


def _parameters(geometry: Geometry) -> np.ndarray:
    return np.array(
        [geometry.wall, geometry.wall_permittivity, cover_of(geometry), geometry.screen]
    )


def _with_parameters(geometry: Geometry, values: np.ndarray) -> Geometry:
    wall, permittivity, cover, screen = values.tolist()
    widths = tuple(width * cover / cover_of(geometry) for width in geometry.widths)
    return replace(
        geometry, widths=widths, wall=wall, wall_permittivity=permittivity, screen=screen
    )
