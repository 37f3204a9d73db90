"""Wild readings in one frame: those that the other pairs contradict."""

import numpy as np

from basestation.support.compiled import kernel

SMALLEST_WILD = 0.25


@kernel
def find_wild(
    centred: np.ndarray, lost: np.ndarray, precision: np.ndarray, price: float
) -> np.ndarray:
    """Drop the most surprising readings in turn, and keep the number that explains most.

    The misfit left is judged on a log scale, so an unusual scene, which is a little surprising in
    many pairs, loses none of them. Each reading dropped must gain `price`, in twice the
    log-likelihood.
    """
    frames, pairs = centred.shape
    wild = np.zeros((frames, pairs), np.bool_)
    pulls = centred @ precision
    dropped, order = np.empty((pairs, pairs)), np.empty(pairs, np.int64)
    weight = np.empty(pairs)
    for frame in range(frames):
        pull, misfit, count = pulls[frame], 0.0, 0
        for p in range(pairs):
            weight[p] = precision[p, p]
            misfit += pull[p] * centred[frame, p]
        for p in range(pairs):
            if lost[frame, p]:
                misfit -= _drop(p, count, pull, weight, dropped, precision)
                count += 1
        known, best_count = count, count
        best = (pairs - known) * np.log(misfit + pairs / 4)
        while count < known + (pairs - known) // 5:
            worst, score = -1, 16.0
            for p in range(pairs):
                if abs(pull[p]) > SMALLEST_WILD * weight[p] and pull[p] ** 2 > score * weight[p]:
                    worst, score = p, pull[p] ** 2 / weight[p]
            if worst < 0:
                break
            misfit -= _drop(worst, count, pull, weight, dropped, precision)
            order[count] = worst
            count += 1
            cost = (pairs - known) * np.log(misfit + pairs / 4) + price * (count - known)
            if cost < best:
                best, best_count = cost, count
        for k in range(known, best_count):
            wild[frame, order[k]] = True
    return wild


@kernel
def _drop(
    pair: int,
    count: int,
    pull: np.ndarray,
    weight: np.ndarray,
    dropped: np.ndarray,
    precision: np.ndarray,
) -> float:
    """Take a pair out of the Gaussian by one Cholesky step, and return the misfit it carried."""
    column, root = dropped[count], np.sqrt(weight[pair])
    surprise = pull[pair] / root
    for p in range(len(pull)):
        value = precision[pair, p]
        for k in range(count):
            value -= dropped[k, pair] * dropped[k, p]
        column[p] = value / root
        pull[p] -= column[p] * surprise
        weight[p] -= column[p] ** 2
    pull[pair], weight[pair] = 0.0, 1e30
    return surprise**2
