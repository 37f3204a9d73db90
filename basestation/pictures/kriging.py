"""Each coefficient's best linear estimate from the frames that measured it."""

from typing import NamedTuple

import numpy as np

_NEIGHBOURS = 6  # more add under 0.02 dB


class Kriged(NamedTuple):
    estimate: np.ndarray
    variance: np.ndarray
    """Of the estimate's error."""
    expected: np.ndarray
    """The estimate before the last frame was heard."""
    weights: np.ndarray
    """[groups, frames]: each frame's weights, summed over a group's columns."""


def krige(
    covariances: np.ndarray,
    orders: np.ndarray,
    lengths: np.ndarray,
    values: np.ndarray,
    noise: np.ndarray,
) -> Kriged:
    """Estimate the last frame's row of `values` [frames, n], where a `noise` of 0 means unmeasured.

    The columns come in groups of `lengths`, each with its covariance between frames and its order
    of the earlier ones. A column uses the first few that measured it, and the last frame.
    """
    frames, count = values.shape
    group, columns = np.repeat(np.arange(len(lengths)), lengths), np.arange(count)
    used, present = _neighbours(orders, lengths, noise > 0)
    rows = (group * frames + used) * frames
    own_noise, news = noise[used, columns], values[used, columns].astype(float)
    gain = covariances.take(rows + frames - 1)
    # Cholesky's method for all columns at once. A neighbour that is not present has rows of zeros.
    lower, inverse = np.zeros((len(used), *used.shape)), np.zeros(used.shape)
    for k in range(len(used)):
        below = covariances.take(rows[k:] + used[k]) - (lower[k:, :k] * lower[k, :k]).sum(axis=1)
        pivot = np.maximum(below[0], 0) + own_noise[k]
        inverse[k] = present[k] / np.sqrt(np.where(present[k], pivot, 1))
        lower[k + 1 :, k] = below[1:] * inverse[k]
        for series in (gain, news):
            series[k] = (series[k] - (lower[k, :k] * series[:k]).sum(axis=0)) * inverse[k]
    expected = (gain[:-1] * news[:-1]).sum(axis=0)
    estimate = expected + gain[-1] * news[-1]
    variance = covariances[group, -1, -1] - (gain**2).sum(axis=0)
    for k in reversed(range(len(used))):
        gain[k] = (gain[k] - (lower[k + 1 :, k] * gain[k + 1 :]).sum(axis=0)) * inverse[k]
    weights = np.bincount((group * frames + used).ravel(), gain.ravel(), len(lengths) * frames)
    return Kriged(estimate, variance, expected, weights.reshape(-1, frames))


def _neighbours(
    orders: np.ndarray, lengths: np.ndarray, measured: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The frames that each column uses, with the last frame last, and which of them exist."""
    frames, count = measured.shape
    parts = np.split(measured, np.cumsum(lengths)[:-1], axis=1)
    ranked = np.hstack([part[order] for part, order in zip(parts, orders, strict=True)])
    place = np.cumsum(ranked, axis=0, dtype=np.int16)
    rank, column = np.nonzero(ranked & (place <= _NEIGHBOURS - measured[-1]))
    slot, group = place[rank, column] - 1, np.repeat(np.arange(len(lengths)), lengths)
    used = np.full((slot.max(initial=-1) + 2, count), frames - 1)
    used[slot, column] = orders[group[column], rank]
    present = used < frames - 1
    present[-1] = measured[-1]
    return used, present
