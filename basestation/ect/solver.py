"""Normalised readings to tomograms, by any method. Commands, station and API all come here."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from basestation.ect.calibration import Calibration
from basestation.ect.choices import Normalisation
from basestation.ect.cleaning import WINDOW
from basestation.ect.flags import Flag, Health
from basestation.ect.health import HealthCheck
from basestation.ect.methods import method_named
from basestation.ect.methods.base import Frames, Method, Setup
from basestation.ect.rsopnmfdr import Weights
from basestation.ect.sensor import Sensor
from node.errors import SparsefieldError

CHUNK = 512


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

    def __getitem__(self, frames: slice | np.ndarray) -> "Tomograms":
        return Tomograms(*(values[frames] for values in vars(self).values()))

    @classmethod
    def joined(cls, parts: "list[Tomograms]") -> "Tomograms":
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


class Solver:
    """Makes tomograms of one `sensor`.

    `method` is "auto", "rsopnmfdr", "landweber", "tikhonov", "lbp" or a subclass of `Method`.
    `model` is a folder from `sparsefield-export ect`; without it, a shipped one is used if it fits.
    `basis` is [pixels inside, rank], in place of the general one.
    `weights` are those of the method "rsopnmfdr". `normalisation` is that of the readings.
    """

    def __init__(
        self,
        sensor: Sensor,
        method: str | type[Method] = "auto",
        model: Path | None = None,
        basis: np.ndarray | None = None,
        weights: Weights | None = None,
        normalisation: Normalisation = "parallel",
    ) -> None:
        chosen = method_named(method) if isinstance(method, str) else method
        self._method = chosen(Setup(sensor, model, basis, weights, normalisation))
        self._health = HealthCheck(sensor)
        self.sensor, self.network = sensor, self._method.network

    def solve(self, readings: np.ndarray, history: np.ndarray | None = None) -> Tomograms:
        """`readings` [frames, pairs] are consecutive, and `history` those just before them."""
        return self._solve_all(readings, history, None)

    def solve_raw(
        self, calibration: Calibration, readings: np.ndarray, history: np.ndarray | None = None
    ) -> Tomograms:
        """The same for readings in the instrument's units, with all that the calibration shows."""
        normalise = partial(calibration.normalise, model=self._method.setup.normalisation)
        earlier = None if history is None else normalise(history)
        solved = self._solve_all(normalise(readings), earlier, calibration)
        return replace(solved, flags=solved.flags | calibration.flags.value)

    def _solve_all(
        self, readings: np.ndarray, history: np.ndarray | None, calibration: Calibration | None
    ) -> Tomograms:
        if not len(readings):
            raise SparsefieldError("there are no readings to solve")
        known = 0 if history is None else len(history)
        frames = readings if history is None else np.concatenate([history, readings])
        parts = []
        for start in range(known, len(frames), CHUNK):
            earlier = min(start, WINDOW - 1)
            parts.append(self._solve(frames[start - earlier : start + CHUNK], earlier, calibration))
        return Tomograms.joined(parts)

    def _solve(
        self, frames: np.ndarray, earlier: int, calibration: Calibration | None
    ) -> Tomograms:
        health, impossible, flags = self._health.of(frames, earlier)
        fill, more = self._method.solve(
            Frames(frames, impossible, health > 0, earlier, calibration)
        )
        health, flags = health[earlier:], (flags | more).astype(np.uint8)
        if (unusable := flags & Flag.UNUSABLE.value > 0).any():
            fill[unusable], flags[unusable] = np.nan, Flag.UNUSABLE
            health[unusable] *= health[unusable] == Health.DEAD
        return Tomograms(self.sensor.to_pictures(fill), fill.sum(1) / fill.shape[1], health, flags)
