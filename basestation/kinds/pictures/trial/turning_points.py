"""When a curve rose and fell, and how sure that is."""

from typing import NamedTuple

import numpy as np

SHARES = (0.1, 0.25, 0.5)
LEAST_DAYS = 7

_WIDTHS = 1.4 ** np.arange(1, 9)  # days
_REACH = 12  # widths, beyond which a weight is nothing but slow to multiply
_ORDERS = np.add.outer(np.arange(4), np.arange(4))  # of the moments that fit a cubic
_DRAWS = 300
_STANDARD_ERRORS = 1.96
_LEAST_SWING = 4  # standard deviations of the days about the curve


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    """These two bound a 95% range."""


class TurningPoints(NamedTuple):
    rising: list[Estimate | None]
    """For each of `SHARES`: the day when the curve had come so far from its start to its peak."""
    falling: list[Estimate | None]
    """Likewise when it had gone so far from its peak to its end."""
    peak_rate: Estimate
    peak_rate_day: float


def turning_points(days: np.ndarray, values: np.ndarray) -> TurningPoints:
    """`days` are whole numbers that rise, and there are at least `LEAST_DAYS`.

    The curve is a local cubic with Gaussian weights, of the width that best predicts each day
    from the others. Its residuals are resampled, and enlarged by √((1 + r) / (1 − r)) where r is
    their correlation from day to day, since weather lasts.
    """
    level, slope = _smoothers(days, values)
    smooth = level @ values
    residuals = (values - smooth) / np.sqrt(np.maximum(1 - np.diag(level), 0.05))
    residuals -= residuals.mean()
    likeness = np.clip(residuals[1:] @ residuals[:-1] / (residuals @ residuals + 1e-12), 0, 0.8)
    noise = np.random.default_rng(0).choice(residuals, (_DRAWS, len(days)))
    draws = np.vstack([values, smooth + noise * np.sqrt((1 + likeness) / (1 - likeness))])
    curves, rates = draws @ level.T, draws @ slope.T
    least = max(_LEAST_SWING * residuals.std(), 1e-6)
    rising = _crossings(days, curves, SHARES, least)
    falling = _crossings(days[::-1], curves[:, ::-1], tuple(1 - s for s in SHARES), least)
    # A slope at the very ends rests on one side alone.
    inner = rates[:, 1:-1]
    return TurningPoints(rising, falling, _estimate(inner.max(axis=1)), days[1 + inner[0].argmax()])


def _smoothers(days: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
    """The matrices that take the values to the curve's level and to its slope."""
    # Few distances differ, so each one's weight is worked out once.
    length = days[-1] - days[0]
    distances, places = np.arange(-length, length + 1), (days - days[:, None] + length).astype(int)
    shape = len(days), len(distances)
    counts, sums = np.zeros(shape), np.zeros(shape)
    np.put_along_axis(counts, places, 1, axis=1)
    np.put_along_axis(sums, places, values[None], axis=1)
    fits = []
    for width in _WIDTHS * np.median(np.diff(days)):
        apart = distances / width
        weights = np.exp(-0.5 * apart**2) * (np.abs(apart) < _REACH)
        terms = weights[:, None] * np.vander(apart, 7, increasing=True)
        inverse = np.linalg.inv((counts @ terms)[:, _ORDERS] + np.diag([0, 1e-6, 1e-4, 1e-4]))
        smooth = np.sum(inverse[:, 0] * (sums @ terms[:, :4]), axis=1)
        left_out = (values - smooth) / np.maximum(1 - inverse[:, 0, 0], 0.05)
        fits.append((left_out @ left_out, (inverse[:, 0], inverse[:, 1] / width), terms[:, :4]))
    _, rows, terms = min(fits, key=lambda fit: fit[0])
    return [np.take_along_axis(row @ terms.T, places, axis=1) for row in rows]


def _crossings(
    days: np.ndarray, curves: np.ndarray, shares: tuple[float, ...], least: float
) -> list[Estimate | None]:
    """The last time that each curve passes those shares of the way up to its peak."""
    places, peaks = np.arange(len(days)), curves.argmax(axis=1)
    before = np.where(places <= peaks[:, None], curves, np.inf)
    low, swing = before.min(axis=1), curves.max(axis=1) - before.min(axis=1)
    if swing[0] < least:
        return [None] * len(shares)
    found: list[Estimate | None] = []
    for share in shares:
        level = low + share * swing
        last = np.where(before <= level[:, None], places, 0).max(axis=1).clip(0, len(days) - 2)
        under, over = (curves[np.arange(len(curves)), last + step] for step in (0, 1))
        part = ((level - under) / np.maximum(over - under, 1e-12)).clip(0, 1)
        found.append(_estimate(days[last] + part * (days[last + 1] - days[last])))
    return found


def _estimate(values: np.ndarray) -> Estimate:
    """The first is the record's own.

    The others are of curves that were smoothed twice, so they show how far smoothing shifts it.
    """
    own = float(values[0])
    reach = float(_STANDARD_ERRORS * values[1:].std() + abs(values[1:].mean() - own))
    return Estimate(own, own - reach, own + reach)
