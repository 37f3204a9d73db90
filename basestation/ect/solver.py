"""Normalised readings to tomograms, by any method. Commands, station and API all come here."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from basestation.ect.cleaning import WINDOW
from basestation.ect.flags import Flag
from basestation.ect.health import HIGHEST, LOWEST, HealthCheck
from basestation.ect.methods import method_named
from basestation.ect.methods.base import Frames, Method, Setup
from basestation.ect.rsopnmfdr import Weights
from basestation.ect.sensor import Sensor
from node.errors import SparsefieldError

_CHUNK = 512
_MARGIN = 0.02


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
    """Makes tomograms of one `sensor`.

    `method` is "auto", "rsopnmfdr", "landweber", "tikhonov", "lbp" or a subclass of `Method`.
    `model` is a folder from `sparsefield-export ect`; without it, a shipped one is used if it fits.
    `basis` is [pixels inside, rank], in place of the general one.
    `weights` are those of the method "rsopnmfdr".
    """

    def __init__(
        self,
        sensor: Sensor,
        method: str | type[Method] = "auto",
        model: Path | None = None,
        basis: np.ndarray | None = None,
        weights: Weights | None = None,
    ) -> None:
        chosen = method_named(method) if isinstance(method, str) else method
        self._method = chosen(Setup(sensor, model, basis, weights))
        self._health = HealthCheck(sensor)
        self.sensor, self.network = sensor, self._method.network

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

    def _solve(self, frames: np.ndarray, earlier: int) -> Tomograms:
        health = self._health.of(frames)
        impossible = ~((frames > 4 * LOWEST) & (frames < 4 * HIGHEST))
        flags = _range_flags(frames[earlier:], impossible[earlier:])
        fill, more = self._method.solve(Frames(frames, impossible, health > 0, earlier))
        fill[flags & Flag.UNUSABLE.value > 0] = np.nan
        flags = (flags | more).astype(np.uint8)
        return Tomograms(self.sensor.to_pictures(fill), fill.mean(axis=1), health[earlier:], flags)


def _range_flags(frames: np.ndarray, impossible: np.ndarray) -> np.ndarray:
    """Single pairs pass 0 and 1 in ordinary scenes, but most of them together do not."""
    below, above, lost = np.add.reduce([frames < -_MARGIN, frames > 1 + _MARGIN, impossible], 2)
    pairs = frames.shape[1]
    outside, unusable = np.maximum(below, above) > 0.8 * pairs, lost > 0.5 * pairs
    return outside * Flag.OUTSIDE.value | unusable * Flag.UNUSABLE.value
