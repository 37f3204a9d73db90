"""From an instrument's columns to normalised readings: 0 when empty, 1 when full."""

import logging
from typing import Literal

import numpy as np

from basestation.ect.forward import ROUGH_RINGS, uniform_capacitances
from basestation.ect.health import HIGHEST, lowest_live
from basestation.ect.sensor import Sensor
from node.errors import SparsefieldError
from node.protocol.pairs import cyclic_order, upper_order

log = logging.getLogger(__name__)

Normalisation = Literal["parallel", "series", "maxwell"]


def arrange(sensor: Sensor, values: np.ndarray, named: bool = False) -> np.ndarray:
    """[frames, columns] → [frames, pairs] in upper order. A pair read both ways is averaged.

    `named` says that the columns are in a usual order, whatever the sensor's own `pair_order`.
    """
    values, electrodes = np.atleast_2d(values), sensor.geometry.electrodes
    orders = [upper_order(electrodes), cyclic_order(electrodes)]
    if sensor.pair_order and not named:
        orders = [list(sensor.pair_order)]
    order = next((order for order in orders if len(order) == values.shape[-1]), None)
    if order is None or values.ndim != 2:
        counts = " or ".join(str(len(order)) for order in orders)
        raise SparsefieldError(
            f"a row has {values.shape[-1]} columns of readings, but {sensor.name} gives {counts}"
        )
    pairs = len(sensor.geometry.pairs)
    by_pair = sorted(range(len(order)), key=lambda column: sorted(order[column]))
    with np.errstate(invalid="ignore"):
        repeats = values[:, by_pair].astype(float).reshape(len(values), pairs, -1)
        return repeats.mean(axis=2)


class Calibration:
    """Normalises the readings of a `sensor`.

    `empty` and `full` are [pairs], or [frames, pairs] of which the median is taken.
    """

    def __init__(self, sensor: Sensor, empty: np.ndarray, full: np.ndarray) -> None:
        self.sensor = sensor
        self.empty, self.full = typical(empty), typical(full)
        span = self.full - self.empty
        self._usable = np.abs(span) > 1e-7 * np.abs(self.full)
        self._check(span[self._usable])
        if unusable := np.count_nonzero(~self._usable):
            log.warning("%d pairs are missing or alike when empty and full: not used", unusable)
        self._span = np.where(self._usable, span, np.nan)

    def normalise(self, readings: np.ndarray, model: Normalisation = "parallel") -> np.ndarray:
        with np.errstate(all="ignore"):
            parallel = (readings - self.empty) / self._span
            if model == "series":
                return parallel * self.full / readings
            if model == "maxwell":
                contrast = self.sensor.high / self.sensor.low
                return parallel * (2 + contrast) / (3 + parallel * (contrast - 1))
        return parallel

    def check_order(self, readings: np.ndarray) -> None:
        """Neighbouring electrodes read far more than others, so a wrong order shows."""
        middle = (self.empty + self.full) / 2
        patterned = np.nanstd(middle) > 0.7 * np.nanmedian(np.abs(self._span))
        if patterned and _reordered(typical(readings[:256]), middle):
            raise SparsefieldError(
                "the pair order of the readings does not fit the calibration: their large and "
                "small values are in other columns. Check the order, and the leading columns"
            )

    def check_scale(self, readings: np.ndarray) -> None:
        """Refuse a recording in which no frame comes near the calibrated range."""
        normalised = self.normalise(readings[:: 1 + len(readings) // 1000])
        possible = (normalised > lowest_live(self.sensor)) & (normalised < 2 * HIGHEST)
        if possible.mean(axis=1).max() < 0.3:
            raise SparsefieldError(
                "no frame comes near the range of the calibration: "
                "are the readings and the calibration in the same units?"
            )

    def _check(self, span: np.ndarray) -> None:
        if not np.isfinite(self.empty + self.full).mean() > 0.5:
            raise SparsefieldError("most values of the empty or the full calibration are missing")
        rising = np.mean(span > 0) if len(span) > len(self.empty) / 2 else None
        both = np.abs(self.empty + self.full)[self._usable]
        patterned = np.nanstd(self.empty) > 0.6 * np.abs(np.nanmean(self.empty))
        if patterned and _reordered(self.full, self.empty):
            raise SparsefieldError("the empty and full calibrations have different pair orders")
        if rising is not None and rising < 0.2:
            raise SparsefieldError(
                "the empty calibration reads more than the full one: they seem to be swapped"
            )
        if rising is None or (rising < 0.7 and np.median(np.abs(span) / both) < 0.1):
            raise SparsefieldError(
                "the empty and full calibrations are equal, or differ only by noise: "
                "record one with the sensor empty and the other with it full"
            )
        if self.sensor.sensitivity is None and patterned:
            expected = uniform_capacitances(self.sensor.geometry, self.sensor.low, ROUGH_RINGS)
            if _reordered(self.empty, expected):
                raise SparsefieldError(
                    f"the pair order of the calibration does not fit {self.sensor.name}: name "
                    "the columns as c1_2, c1_3 …, or give pair_order in a sensor file"
                )


def typical(readings: np.ndarray) -> np.ndarray:
    """The median frame, passing over what is missing."""
    frames = np.atleast_2d(readings)
    if np.isfinite(frames).all():
        return np.median(frames, axis=0)
    return np.ma.median(np.ma.masked_invalid(frames), axis=0).filled(np.nan)


def _reordered(values: np.ndarray, pattern: np.ndarray) -> bool:
    """Whether `values` follow the pattern once sorted, and not as they stand.

    Ranks must disagree as well as sizes, since one railed electrode outweighs all the rest.
    """
    known = np.isfinite(values + pattern)
    values, pattern = values[known], pattern[known]
    if len(values) < 6 or not (np.ptp(values) and np.ptp(pattern)):
        return False
    as_given, as_sorted, by_rank = (
        np.corrcoef(form(values), form(pattern))[0, 1] for form in (np.asarray, np.sort, _ranks)
    )
    return bool(as_given < 0.55 and as_sorted > 0.85 and by_rank < 0.6)


def _ranks(values: np.ndarray) -> np.ndarray:
    return values.argsort().argsort()
