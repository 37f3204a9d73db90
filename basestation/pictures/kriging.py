"""Each coefficient's best linear estimate from the frames that measured it."""

import numpy as np

from basestation.support.compiled import kernel

_NEIGHBOURS = 6  # more add under 0.02 dB


@kernel
def krige(
    covariance: np.ndarray, order: np.ndarray, values: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Estimate the last frame's row of `values` [frames, n], where a `noise` of 0 means unmeasured.

    Each column uses the first few frames of `order` that measured it, and the last frame, which
    must end `order`. Returns the estimates, their error variances, the estimates before the last
    frame was heard, and each frame's mean weight.
    """
    frames, count = values.shape
    estimate, expected = np.zeros(count), np.zeros(count)
    variance = np.full(count, covariance[-1, -1])
    weights = np.zeros(frames)
    cholesky = np.zeros((_NEIGHBOURS, _NEIGHBOURS))
    used = np.zeros(_NEIGHBOURS, np.int64)
    gain, news = np.zeros(_NEIGHBOURS), np.zeros(_NEIGHBOURS)
    for column in range(count):
        k, room = 0, _NEIGHBOURS - (noise[-1, column] > 0)
        for frame in order:
            if frame == frames - 1:
                expected[column] = estimate[column]
            elif k == room:
                continue
            if noise[frame, column] == 0:
                continue
            pivot = covariance[frame, frame] + noise[frame, column]
            gain[k], news[k], used[k] = covariance[frame, -1], values[frame, column], frame
            for i in range(k):
                entry = covariance[frame, used[i]]
                for j in range(i):
                    entry -= cholesky[k, j] * cholesky[i, j]
                cholesky[k, i] = entry = entry / cholesky[i, i]
                pivot -= entry * entry
                gain[k] -= entry * gain[i]
                news[k] -= entry * news[i]
            cholesky[k, k] = pivot = np.sqrt(max(pivot, noise[frame, column]))
            gain[k] /= pivot
            news[k] /= pivot
            estimate[column] += gain[k] * news[k]
            variance[column] -= gain[k] * gain[k]
            k += 1
        for i in range(k - 1, -1, -1):
            for j in range(i + 1, k):
                gain[i] -= cholesky[j, i] * gain[j]
            gain[i] /= cholesky[i, i]
            weights[used[i]] += gain[i] / count
    return estimate, variance, expected, weights
