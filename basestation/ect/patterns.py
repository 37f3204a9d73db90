"""Calibrations beside the forward model's, in units whose gains and offsets are unknown.

Pairs that are equally far apart read much alike, and an instrument amplifies them alike.
"""

import numpy as np

from basestation.ect.forward import ROUGH_RINGS, calibration_readings
from basestation.ect.sensor import Geometry, Sensor
from node.errors import SparsefieldError

_RAILS = 2.0 ** np.arange(10, 33) - 1
# A pair is unsound if it differs from its like by this factor, and by this many deviations.
_FACTOR, _DEVIATIONS = 8.0, 8.0


def separations(geometry: Geometry) -> np.ndarray:
    """[pairs]: 0 for neighbours, 1 for the next but one, and so on."""
    first, second = np.argsort(np.argsort(geometry.angles))[geometry.pairs].T
    return np.minimum(abs(first - second), geometry.electrodes - abs(first - second)) - 1


def by_separation(geometry: Geometry, values: np.ndarray) -> np.ndarray:
    """The median of the known `values` at each separation."""
    apart = separations(geometry)
    groups = (values[(apart == step) & np.isfinite(values)] for step in range(apart.max() + 1))
    return np.array([np.median(group) if len(group) else np.nan for group in groups])


def railed(values: np.ndarray) -> np.ndarray:
    """Those at the top of a converter's range, unless the instrument puts most of them there."""
    top = np.isin(values, _RAILS) & ~(values < np.nanmax(values, initial=0))
    return top & (top.mean() < 0.5)


def unsound_pairs(sensor: Sensor, empty: np.ndarray, full: np.ndarray) -> np.ndarray:
    """[pairs]: those whose level or span is far from that of their like."""
    geometry, span = sensor.geometry, full - empty
    low, high = calibration_readings(sensor, ROUGH_RINGS)
    # Behind a wall, the span of neighbours may lie on either side of zero.
    telling = np.abs(high - low) > 0.2 * low
    gains = _unlike(geometry, np.where(telling, span / (high - low), np.nan))
    unsound = _outliers(gains)
    for given, expected in ((empty, low), (full, high)):
        if np.nanmedian(given / np.abs(span)) > 0.05:  # or else the instrument was zeroed on it
            # With no offset a level follows the model, and with a large one it is flat.
            away = (_unlike(geometry, levels) for levels in (given / expected, given))
            unsound |= _outliers(np.minimum(*away), gains) | _of_flat_electrodes(geometry, given)
    return unsound


def other_state(sensor: Sensor, given: np.ndarray, is_empty: bool) -> np.ndarray:
    """What the missing calibration would read, by the forward model."""
    known, wanted = calibration_readings(sensor)[:: 1 if is_empty else -1]
    if not np.mean(given > 0) > 0.5:
        raise SparsefieldError(
            "one calibration gives no scale if the instrument was zeroed on it: give both"
        )
    ours, theirs = (by_separation(sensor.geometry, values) for values in (known, given))
    gain, offset = np.polyfit(ours[np.isfinite(theirs)], theirs[np.isfinite(theirs)], 1)
    # An offset shows only where all channels have one gain.
    if not (gain > 0 and np.nanmedian(np.abs((given - offset) / (gain * known) - 1)) < 0.1):
        offset = 0.0
    return offset + (given - offset) * wanted / known


def _of_flat_electrodes(geometry: Geometry, levels: np.ndarray) -> np.ndarray:
    """A dead electrode reads only the offset, with its neighbours as with any other."""
    touches = (geometry.pairs == np.arange(geometry.electrodes)[:, None, None]).any(axis=2)
    own = np.where(touches, levels, np.nan)
    spread = np.nan_to_num(np.fmax.reduce(own, axis=1) - np.fmin.reduce(own, axis=1))
    return touches[spread < 0.02 * np.median(spread)].any(axis=0)


def _unlike(geometry: Geometry, values: np.ndarray) -> np.ndarray:
    """How far each is from the median of its separation, as a logarithm."""
    with np.errstate(all="ignore"):
        relative = values / by_separation(geometry, values)[separations(geometry)]
        return np.abs(np.log(np.maximum(relative, 1e-30)))


def _outliers(away: np.ndarray, *scattered_too: np.ndarray) -> np.ndarray:
    known = (each[np.isfinite(each)] for each in (away, *scattered_too))
    deviation = sum(1.48 * np.median(each) for each in known if len(each))
    return away > max(np.log(_FACTOR), _DEVIATIONS * deviation)
