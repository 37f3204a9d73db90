"""From an instrument's columns to normalised readings: 0 when empty, 1 when full."""

import logging
from functools import cached_property

import numpy as np

from basestation.ect import description, patterns
from basestation.ect.adjustment import find_adjustment
from basestation.ect.choices import Normalisation
from basestation.ect.flags import Flag
from basestation.ect.forward import ROUGH_RINGS, uniform_capacitances
from basestation.ect.health import HIGHEST, lowest_live
from basestation.ect.sensor import Sensor
from node.errors import SparsefieldError
from node.protocol.pairs import cyclic_order, upper_order

log = logging.getLogger(__name__)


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

    `empty` and `full` are [pairs], or [frames, pairs] of which the median is taken. If one is
    None, it is estimated from the other.
    """

    def __init__(self, sensor: Sensor, empty: np.ndarray | None, full: np.ndarray | None) -> None:
        self.sensor, self.estimated = sensor, empty is None or full is None
        self.empty, self.full = _both_states(sensor, empty, full)
        span = self.full - self.empty
        self._usable = np.abs(span) > 1e-7 * np.abs(self.full)
        self._check(span[self._usable])
        sound = (np.where(self._usable, state, np.nan) for state in (self.empty, self.full))
        self._usable &= ~patterns.unsound_pairs(sensor, *sound)
        self._span = np.where(self._usable, span, np.nan)
        self._has_warned = False

    @cached_property
    def flags(self) -> Flag:
        """Those of every frame that is solved with it."""
        return Flag(Flag.MISFIT * bool(self.misfit) | Flag.ESTIMATED * self.estimated)

    @property
    def gaps(self) -> list[str]:
        """What it lacks, in words."""
        estimated = "with one calibration, the other is estimated and the scale is less sure"
        return [gap for gap in (self._lost_pairs(), self.estimated and estimated) if gap]

    @property
    def doubts(self) -> list[str]:
        """All that its user should know."""
        return [*self.gaps, *filter(None, [self.misfit])]

    @cached_property
    def adjustment(self) -> np.ndarray | None:
        """A matrix that turns normalised readings into those of the sensor as it is described."""
        return None if self.flags else find_adjustment(self.sensor, self._span)

    def sound_states(self) -> tuple[np.ndarray, np.ndarray]:
        """Empty and full, with NaN for the pairs that are not used."""
        return self.full - self._span, self.empty + self._span

    def normalise(self, readings: np.ndarray, model: Normalisation = "parallel") -> np.ndarray:
        if not self._has_warned:
            self._has_warned = True
            for doubt in self.doubts:
                log.warning("%s", doubt)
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
        """Refuse a sample of a recording in which no frame comes near the calibrated range."""
        normalised = self.normalise(readings)
        possible = (normalised > lowest_live(self.sensor)) & (normalised < 2 * HIGHEST)
        if possible.mean(axis=1).max() < 0.3:
            raise SparsefieldError(
                "no frame comes near the range of the calibration: "
                "are the readings and the calibration in the same units?"
            )

    @cached_property
    def misfit(self) -> str | None:
        """How the sensor's description is wrong. Finding out may take some seconds."""
        if self.estimated or self.sensor.sensitivity is not None:
            return None
        fit = description.better_description(self.sensor, *self.sound_states())
        return fit and (
            f"the calibrations do not fit {self.sensor.name}, but would with about "
            f"{description.in_words(fit.sensor)}. Check its description, low and high, or have "
            "one fitted with `sparsefield ect fit` or `ect calibrate --fit`"
        )

    def _lost_pairs(self) -> str | None:
        geometry = self.sensor.geometry
        lost = geometry.pairs[~self._usable] + 1
        dead = np.flatnonzero(np.bincount(lost.ravel()) >= 0.7 * (geometry.electrodes - 1))
        others = lost[~np.isin(lost, dead).any(axis=1)]
        names = [f"electrode {number}" for number in dead] + [f"pair {a}-{b}" for a, b in others]
        if not names:
            return None
        return (
            f"the calibrations have no sound value for {', '.join(names[:6])}"
            f"{' and more' * (len(names) > 6)}: those readings are filled in, so calibrate again"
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


def _both_states(
    sensor: Sensor, empty: np.ndarray | None, full: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    given = [typical(state) for state in (empty, full) if state is not None]
    if not given:
        raise SparsefieldError("it needs a calibration: empty, full or both")
    given = [np.where(patterns.railed(state), np.nan, state) for state in given]
    if len(given) == 1:
        other = patterns.other_state(sensor, given[0], is_empty=full is None)
        given.insert(full is None, other)
    return given[0], given[1]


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
