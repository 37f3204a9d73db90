"""Normalised readings to tomograms, by any method. Commands, station and API all come here."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from basestation.ect import methods, regression
from basestation.ect.auto import Estimator
from basestation.ect.cleaning import WINDOW, clean
from basestation.ect.flags import Flag
from basestation.ect.forward import FINE_RINGS, ROUGH_RINGS, sensitivity_matrix
from basestation.ect.health import HIGHEST, LOWEST, HealthCheck
from basestation.ect.model import Model, shipped_for
from basestation.ect.prior import ReadingPrior
from basestation.ect.rsopnmfdr import Weights
from basestation.ect.sensor import Sensor
from basestation.ect.simulation import general_basis, snapshots
from node.errors import SparsefieldError

log = logging.getLogger(__name__)

METHODS = ("auto", "rsopnmfdr", "landweber", "tikhonov", "lbp")
_CHUNK = 512
_MARGIN = 0.02
_WORST_FIT = 0.15


@dataclass(frozen=True)
class Tomograms:
    permittivity: np.ndarray
    """[frames, grid, grid], row 0 at the top, NaN outside the sensor."""
    fraction: np.ndarray
    """[frames]: the share of the cross-section that the `high` material fills."""
    health: np.ndarray
    """[frames, electrodes] of `Health`."""
    flags: np.ndarray
    """[frames] of `Flag`."""


class Solver:
    """`basis` is [pixels inside, rank]. `weights` are those of the method `rsopnmfdr`.

    `skip` leaves steps of `auto` out: "faults", "cleaning", "network" or "correction".
    """

    def __init__(
        self,
        sensor: Sensor,
        method: str = "auto",
        model: Path | None = None,
        basis: np.ndarray | None = None,
        weights: Weights | None = None,
        skip: Collection[str] = (),
    ) -> None:
        if method not in METHODS:
            raise SparsefieldError(f"the method must be one of {', '.join(METHODS)}")
        self.sensor, self.method, self._skip = sensor, method, skip
        self._folder = model or shipped_for(sensor)
        networked = method == "auto" and self._folder and "network" not in skip
        rings = ROUGH_RINGS if networked else FINE_RINGS
        self._sensitivity = sensitivity = sensitivity_matrix(sensor, rings)
        self._health = HealthCheck(sensor)
        self.network: str | None = None
        self._regression: regression.Regression | None = None
        if method == "auto":
            self._prepare_auto(basis)
        elif method == "rsopnmfdr":
            self._plain = methods.rsopnmfdr(sensitivity, sensor.inside, self._basis(basis), weights)
        elif method == "landweber":
            self._plain = methods.landweber(sensitivity)
        elif method == "tikhonov":
            self._plain = methods.tikhonov(sensitivity, sensor.inside)
        else:
            self._plain = methods.back_projection(sensitivity)

    def solve(self, readings: np.ndarray, history: np.ndarray | None = None) -> Tomograms:
        """`readings` [frames, pairs] are consecutive, and `history` those just before them."""
        if not len(readings):
            raise SparsefieldError("there are no readings to solve")
        known = 0 if history is None else len(history)
        frames = readings if history is None else np.vstack([history, readings])
        parts = []
        for start in range(known, len(frames), _CHUNK):
            earlier = min(start, WINDOW - 1)
            parts.append(self._solve(frames[start - earlier : start + _CHUNK], earlier))
        columns = ([getattr(part, field.name) for part in parts] for field in fields(Tomograms))
        return parts[0] if len(parts) == 1 else Tomograms(*map(np.concatenate, columns))

    def _prepare_auto(self, basis: np.ndarray | None) -> None:
        sensor, trained = self.sensor, None if "network" in self._skip else self._model
        self.network = trained.version if trained else None
        if not self._model:
            log.warning(
                "no network is trained for %s at permittivities %g to %g, so the pictures are "
                "blurred. To train one in a few minutes, give the same sensor to "
                "`sparsefield-export ect --out DIR`, and then DIR as the model",
                *(sensor.name, sensor.low, sensor.high),
            )
        if not self._model and basis is None and regression.suits(sensor):
            self._regression = regression.Regression(sensor)
        else:
            basis = self._basis(basis)
            self._estimator = Estimator(self._sensitivity, sensor.inside, basis, trained)

    def _solve(self, frames: np.ndarray, earlier: int) -> Tomograms:
        health = self._health.of(frames)
        impossible = ~((frames > 4 * LOWEST) & (frames < 4 * HIGHEST))
        flags = _range_flags(frames[earlier:], impossible[earlier:])
        if self.method == "auto":
            fill, more = self._auto(frames, earlier, health, impossible)
        else:
            if impossible.any():
                frames = self._prior.fill(np.where(impossible, 0, frames), impossible)
            context = earlier if self.method == "rsopnmfdr" else 0
            fill = self._plain(frames[earlier - context :])[context:]
            more = np.where(impossible[earlier:].any(axis=1), Flag.FILLED, 0)
        fill[flags & Flag.UNUSABLE.value > 0] = np.nan
        flags = (flags | more).astype(np.uint8)
        return Tomograms(self.sensor.to_pictures(fill), fill.mean(axis=1), health[earlier:], flags)

    def _auto(
        self, frames: np.ndarray, earlier: int, health: np.ndarray, lost: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        faulty = (health > 0) & ("faults" not in self._skip)
        lost = lost | self._health.lost_pairs(faulty)
        if "cleaning" in self._skip:
            cleaned, wild = self._prior.fill(np.where(lost, 0, frames), lost), lost
        else:
            cleaned, wild = clean(frames, lost, self._prior)
        cleaned, filled = cleaned[earlier:], (lost | wild)[earlier:]
        flags = filled.any(axis=1) * Flag.FILLED.value
        if self._regression:
            return self._regression.estimate(cleaned), flags
        fill, predicted = self._estimator.first(cleaned, faulty[earlier:])
        unexplained = np.where(filled, 0, cleaned - predicted)
        if "correction" not in self._skip:
            fill = self._estimator.correct(fill, unexplained)
        misfit = (unexplained.std(axis=1) > _WORST_FIT) & bool(self.network)
        return fill, flags | misfit * Flag.MISFIT.value

    @cached_property
    def _model(self) -> Model | None:
        return Model(self._folder, self.sensor) if self._folder else None

    @cached_property
    def _prior(self) -> ReadingPrior:
        if fitted := self._model or self._regression:
            return fitted.prior
        linear = ReadingPrior.of(snapshots(self.sensor, 1000) @ self._sensitivity.T)
        return ReadingPrior(linear.mean, linear.covariance + 0.03**2 * np.eye(len(linear.mean)))

    def _basis(self, given: np.ndarray | None) -> np.ndarray:
        if given is None:
            return self._model.basis if self._model else general_basis(self.sensor)
        if given.ndim != 2 or len(given) != self.sensor.inside.sum():
            raise SparsefieldError(
                f"the basis is {given.shape}, but the sensor has {self.sensor.inside.sum()} pixels"
            )
        return given


def _range_flags(frames: np.ndarray, impossible: np.ndarray) -> np.ndarray:
    """Single pairs pass 0 and 1 in ordinary scenes, but most of them together do not."""
    below, above, lost = np.add.reduce([frames < -_MARGIN, frames > 1 + _MARGIN, impossible], 2)
    pairs = frames.shape[1]
    outside, unusable = np.maximum(below, above) > 0.8 * pairs, lost > 0.5 * pairs
    return outside * Flag.OUTSIDE.value | unusable * Flag.UNUSABLE.value
