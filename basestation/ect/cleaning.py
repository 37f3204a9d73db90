"""Step 2 of `auto`: take wild readings and noise out of a window, and leave real change in.

It has the two terms that make RSOPNMFDR robust, applied to the readings. A running median, which
is the L1 fit over time, replaces wild values. The temporal term ‖ZW‖² is diagonal in the modes of
W, so each mode is shrunk by as much as its own energy says is noise. A sudden change, or unrelated
frames, put energy in every mode, and so pass as they are.
"""

from functools import cache, lru_cache

import numpy as np

from basestation.ect.prior import ReadingPrior, fill_lost
from basestation.ect.wild import SMALLEST_WILD, find_wild
from basestation.support.compiled import kernel

WINDOW = 16
_FEWEST_FRAMES = 5
_BANDS = 4
# The evidence needed to call a reading wild, by what the frames around it show.
_PRICE_SUDDEN, _PRICE_ALONE, _PRICE_LASTING = 20.0, 45.0, 75.0


def clean(
    readings: np.ndarray, lost: np.ndarray, prior: ReadingPrior
) -> tuple[np.ndarray, np.ndarray]:
    """Consecutive frames, with `lost` values to fill → (cleaned, which values were wild)."""
    filled, wild = _replace_wild(readings, lost, prior.mean, prior.precision)
    if len(readings) < _FEWEST_FRAMES:
        return filled, wild
    return _smooth(filled @ prior.directions) @ prior.directions.T, wild


@kernel
def _replace_wild(
    readings: np.ndarray, lost: np.ndarray, mean: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    frames, pairs = readings.shape
    known, centred = np.empty((frames, pairs)), np.empty((frames, pairs))
    for k in range(frames):
        for p in range(pairs):
            known[k, p] = mean[p] if lost[k, p] else readings[k, p]
            centred[k, p] = known[k, p] - mean[p]
    if frames < _FEWEST_FRAMES:
        wild = find_wild(centred, lost, precision, _PRICE_ALONE)
        return mean + fill_lost(centred, lost | wild, precision), wild
    median = _running_median(known)
    sudden = np.abs(known - median) > SMALLEST_WILD
    wild = find_wild(centred, lost, precision, _PRICE_LASTING)
    if not (sudden.any() or wild.any() or lost.any()):
        return known, wild
    if sudden.any():
        wild |= sudden & find_wild(centred, lost, precision, _PRICE_SUDDEN)
    filled = mean + fill_lost(centred, lost | wild, precision)
    median = _running_median(filled)
    for k in range(frames):
        away = np.abs(filled[k] - median[k])
        if away.max() > SMALLEST_WILD or wild[k].any():
            usual = np.sort(away)[int(0.85 * pairs)]
            wild[k] |= (away > max(SMALLEST_WILD, 7 * usual)) & ~lost[k]
            # In a steady scene the neighbouring frames know a value better than other pairs do.
            steady = (away > 7 * usual) | (usual < 0.03)
            filled[k] = np.where(wild[k] & steady, median[k], filled[k])
    return filled, wild


@kernel
def _running_median(readings: np.ndarray) -> np.ndarray:
    """Of five frames, by a sorting network. The ends are mirrored."""
    last, median = len(readings) - 1, np.empty_like(readings)
    for k in range(last + 1):
        a, b, middle = readings[abs(k - 2)], readings[abs(k - 1)], readings[k]
        c, d = readings[last - abs(last - k - 1)], readings[last - abs(last - k - 2)]
        for p in range(len(middle)):
            low = max(min(a[p], b[p]), min(c[p], d[p]))
            high = min(max(a[p], b[p]), max(c[p], d[p]))
            median[k, p] = min(max(middle[p], min(low, high)), max(low, high))
    return median


def _smooth(readings: np.ndarray) -> np.ndarray:
    """Filter overlapping windows, and take each frame from the one it is most central in."""
    members, window, place = _windows(len(readings))
    modes = _temporal_modes(members.shape[1])
    if len(members) == 1:
        _shrink_modes(spectrum := modes.T @ readings)
        return modes @ spectrum
    spectra = modes.T @ readings[members]
    for spectrum in spectra:
        _shrink_modes(spectrum)
    return (modes @ spectra)[window, place]


@kernel
def _shrink_modes(spectrum: np.ndarray) -> None:
    """Apply Wiener gains to [temporal modes, directions from the quietest to the loudest]."""
    modes, directions = spectrum.shape
    energy, counts, fastest = np.zeros((modes, _BANDS)), np.zeros(_BANDS), np.zeros(_BANDS)
    band, first_fast = np.empty(directions, np.int64), modes * 2 // 3
    for d in range(directions):
        band[d] = d * _BANDS // directions
        counts[band[d]] += 1
    for m in range(modes):
        for d in range(directions):
            energy[m, band[d]] += spectrum[m, d] ** 2 / counts[band[d]]
        for b in range(_BANDS):
            fastest[b] += (m >= first_fast) * energy[m, b] / (modes - first_fast)
    # Noise is as strong in every direction. What the loud ones have in excess is real change,
    # and some of that reaches the quiet ones.
    quiet, loud = (fastest[0] + fastest[1]) / 2, fastest[-1]
    noise = max(quiet - 0.03 * max(loud - quiet, 0), 0)
    for m in range(1, modes):
        for d in range(directions):
            spectrum[m, d] *= max(0, 1 - 1.3 * noise / (energy[m, band[d]] + 1e-18))


@lru_cache(maxsize=64)
def _windows(frames: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The frames of each window; and for each frame, its window and its place in that."""
    length, hop = min(WINDOW, frames), WINDOW // 2
    wanted = np.clip(np.arange(frames) // hop * hop - hop // 2, 0, frames - length)
    starts, window = np.unique(wanted, return_inverse=True)
    return starts[:, None] + np.arange(length), window, np.arange(frames) - wanted


@cache
def _temporal_modes(length: int) -> np.ndarray:
    """Columns from the slowest to the fastest. W is applied twice, so steady motion is free."""
    once, twice = (np.diff(np.eye(length), order) for order in (1, 2))
    return np.linalg.eigh(twice @ twice.T + 1e-6 * once @ once.T)[1]
