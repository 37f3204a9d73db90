"""Step 2 of `auto`: take wild readings and noise out of a window, and leave real change in.

It has the two terms that make RSOPNMFDR robust, applied to the readings. A running median, which
is the L1 fit over time, replaces wild values. The temporal term ‖ZW‖² is diagonal in the modes of
W, so each mode is shrunk by as much as its own energy says is noise. A sudden change, or unrelated
frames, put energy in every mode, and so pass as they are.
"""

from functools import cache, partial

import numpy as np

from basestation.ect.prior import ReadingPrior
from basestation.ect.wild import SMALLEST_WILD, find_wild

WINDOW = 16
_FEWEST_FRAMES = 5
_BANDS = 4
# The evidence needed to call a reading wild, by what the frames around it show.
_PRICE_SUDDEN, _PRICE_ALONE, _PRICE_LASTING = 20.0, 45.0, 75.0


def clean(
    readings: np.ndarray, lost: np.ndarray, prior: ReadingPrior
) -> tuple[np.ndarray, np.ndarray]:
    """Consecutive frames, with `lost` values to fill → (cleaned, which values were wild)."""
    readings = np.where(lost, prior.mean, readings)
    suspect = partial(find_wild, readings - prior.mean, lost, prior.precision)
    if len(readings) < _FEWEST_FRAMES:
        wild = suspect(_PRICE_ALONE)
        return prior.fill(readings, lost | wild), wild
    sudden = np.abs(readings - _running_median(readings)) > SMALLEST_WILD
    wild = suspect(_PRICE_LASTING) | (sudden & suspect(_PRICE_SUDDEN))
    filled = prior.fill(readings, lost | wild)
    median = _running_median(filled)
    away = np.abs(filled - median)
    usual = np.sort(away, axis=1)[:, int(0.85 * away.shape[1]), None]
    wild |= (away > np.maximum(SMALLEST_WILD, 7 * usual)) & ~lost
    # In a steady scene the neighbouring frames know a value better than the other pairs do.
    steady = (away > 7 * usual) | (usual < 0.03)
    filled = np.where(wild & steady, median, filled)
    return _smooth(filled @ prior.directions) @ prior.directions.T, wild


def _running_median(readings: np.ndarray) -> np.ndarray:
    """Of five frames, by a sorting network."""
    padded = np.pad(readings, ((2, 2), (0, 0)), mode="reflect")
    a, b, middle, c, d = (padded[k : k + len(readings)] for k in range(5))
    low = np.maximum(np.minimum(a, b), np.minimum(c, d))
    high = np.minimum(np.maximum(a, b), np.maximum(c, d))
    return np.clip(middle, np.minimum(low, high), np.maximum(low, high))


def _smooth(readings: np.ndarray) -> np.ndarray:
    """Filter overlapping windows, and take each frame from the one it is most central in."""
    frames = len(readings)
    length, hop = min(WINDOW, frames), WINDOW // 2
    starts = np.clip(np.arange(0, frames, hop) - hop // 2, 0, frames - length)
    modes = _temporal_modes(length)
    spectra = modes.T @ readings[starts[:, None] + np.arange(length)]
    smoothed = modes @ (spectra * _gains(spectra))
    window = np.arange(frames) // hop
    return smoothed[window, np.arange(frames) - starts[window]]


def _gains(spectra: np.ndarray) -> np.ndarray:
    """Wiener gains for [windows, temporal modes, directions from the quietest to the loudest]."""
    band = np.arange(spectra.shape[2]) * _BANDS // spectra.shape[2]
    members = band[:, None] == np.arange(_BANDS)
    energy = np.square(spectra) @ (members / members.sum(axis=0))
    fastest = energy[:, energy.shape[1] * 2 // 3 :].mean(axis=1)
    # Noise is as strong in every direction. What the loud ones have in excess is real change,
    # and some of that reaches the quiet ones.
    quiet, loud = fastest[:, :2].mean(axis=1), fastest[:, -1]
    noise = np.maximum(quiet - 0.03 * np.maximum(loud - quiet, 0), 0)
    gains = np.clip(1 - 1.3 * noise[:, None, None] / (energy + 1e-18), 0, 1)
    gains[:, 0] = 1
    return gains[:, :, band]


@cache
def _temporal_modes(length: int) -> np.ndarray:
    """Columns from the slowest to the fastest. W is applied twice, so steady motion is free."""
    once, twice = (np.diff(np.eye(length), order) for order in (1, 2))
    return np.linalg.eigh(twice @ twice.T + 1e-6 * once @ once.T)[1]
