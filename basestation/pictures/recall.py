"""The present picture from its own measurements and those of the frames before it.

Every frame measures rows of the same rotation, so each rotated coefficient is a time series with
gaps: a Gaussian process over frames. Two frames correlate as their coarse bands do, less a decay
with age. The decay is fitted for each band from rows that were measured more than once, so no
setting depends on the camera.
"""

import dataclasses

import numpy as np

from basestation.pictures.history import History
from basestation.pictures.kriging import krige

# The kernels that are mixed: a power of the frames' similarity, and a lifetime in frames.
_KERNELS = ((1, np.inf), (1, 30), (1, 8), (1, 2), (3, np.inf), (9, np.inf))
_FITTED_ROWS = 256  # of each band; more add under 0.01 dB
_POOLING = 0.2  # the weight of the next band's evidence
_GAIN_SLACK = 1.3
_FALL_GROWTH = 4  # blur takes more from each band than from the one before


@dataclasses.dataclass(frozen=True)
class Posterior:
    """Rotated coefficients [3, n] in grey levels."""

    mean: np.ndarray
    error: np.ndarray
    """The variance of each coefficient's error."""
    variances: np.ndarray
    """[3, bands]: the variance before any measurement, NaN where unknown."""
    change: np.ndarray
    """The coarse bands now, less what they were when the remembered detail was measured."""
    expected: np.ndarray
    """What the earlier frames alone foretold."""
    remembered: float = 0.0
    """The share of the coefficients' detail that comes from earlier frames."""


def alone(history: History) -> Posterior:
    """From the present frame only."""
    noise, variances = history.noise[-1], history.variances[-1]
    prior = history.bands.spread(np.nan_to_num(variances, nan=1))
    trust = (noise > 0) * prior / (prior + noise)
    mean = trust * history.values[-1]
    return Posterior(mean, (1 - trust) * prior, variances, 0 * mean, 0 * mean)


def recall(history: History, similarity: np.ndarray, contrast: np.ndarray) -> Posterior:
    """From all frames of `history`, given what its `compare` found."""
    bands, frames = history.bands, len(similarity)
    deviations = _deviations(history.variances, similarity, contrast)
    mean, error, expected = np.zeros((3, *history.values.shape[1:]), np.float32)
    sources = np.zeros(frames)
    if by_band := _correlations(history, deviations, similarity):
        planes, numbers = np.transpose(list(by_band))
        correlations, scales = np.stack(list(by_band.values())), deviations[:, planes, numbers].T
        chosen = np.zeros(deviations.shape[1:], bool)
        chosen[planes, numbers] = True
        cells = bands.spread(chosen)
        mean[cells], error[cells], expected[cells], weights = krige(
            correlations * scales[:, None] * scales[:, :, None],
            np.argsort(-correlations[:, -1, :-1]),
            bands.lengths[numbers],
            *(
                each.reshape(frames, -1).compress(cells.ravel(), 1)
                for each in (history.values, history.noise)
            ),
        )
        sources = scales[:, -1] @ np.maximum(weights, 0)
    variances = deviations[-1] ** 2
    error = np.where(error > 0, error, bands.spread(np.nan_to_num(variances, nan=1)))
    change = _change(history, mean, sources[:-1], contrast)
    return Posterior(
        mean, error, variances, change, expected, sources[:-1].sum() / (sources.sum() + 1e-9)
    )


def _deviations(variances: np.ndarray, similarity: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    """Gains come in 3 dB steps, too coarse to scale by, so like frames pool theirs.

    A frame's own gains still bound the result: fog or a switch to grey shows only in them.
    """
    shape = np.log(variances.reshape(len(contrast), -1) / contrast[:, None] ** 2)
    weights = np.maximum(similarity, 0.01) ** 8
    with np.errstate(invalid="ignore"):
        pooled = weights @ np.nan_to_num(shape) / (weights @ np.isfinite(shape))
    usual = (np.exp(pooled) * contrast[:, None] ** 2).reshape(variances.shape)
    described = np.isfinite(variances)
    # A band is left out when it is weaker than all that were sent.
    weakest = np.nanmin(variances, axis=(1, 2), keepdims=True, initial=np.inf)
    fall = np.fmin(1, _GAIN_SLACK * np.where(described, variances, weakest) / usual)
    for band in range(1, fall.shape[2]):
        carried = np.minimum(fall[..., band], fall[..., band - 1] ** _FALL_GROWTH)
        fall[..., band] = np.where(described[..., band], fall[..., band], carried)
    return np.sqrt(np.fmax(usual * np.maximum(fall, 1e-6), variances / _GAIN_SLACK))


def _correlations(
    history: History, deviations: np.ndarray, similarity: np.ndarray
) -> dict[tuple[int, int], np.ndarray]:
    """For each plane and band that has measurements, the correlation between frames."""
    from scipy.optimize import nnls

    frames = len(similarity)
    lag = np.abs(np.subtract.outer(np.arange(frames), np.arange(frames)))
    kernels = np.stack([similarity**power * np.exp(-lag / life) for power, life in _KERNELS])
    earlier, later = np.triu_indices(frames, 1)
    design = kernels[:, earlier, later]
    relevance = np.maximum(similarity[-1], 0) ** 2 * np.exp(-lag[-1] / 40)
    precision = relevance[earlier] * relevance[later] / (1.05 - design[0].clip(0, 1) ** 2)
    cells, counts, found = _overlaps(history, deviations)
    plane, band = np.array(cells).T
    pooling = (plane[:, None] == plane) * _POOLING ** np.abs(band[:, None] - band)

    weights = counts[:, earlier, later] * precision
    products = (design[:, None] * design).reshape(len(design) ** 2, -1)
    normal = (pooling @ (weights @ products.T)).reshape(len(cells), len(design), -1)
    moments = pooling @ (weights * found[:, earlier, later] @ design.T) + 0.1
    roots = np.linalg.cholesky(normal + np.eye(len(design)))
    targets = np.linalg.solve(roots, moments[..., None])[..., 0]
    mixes = np.array([nnls(root.T, target)[0] for root, target in zip(roots, targets, strict=True)])
    mixes /= np.maximum(1, mixes.sum(axis=1, keepdims=True) / 0.998)
    correlations = np.tensordot(mixes, kernels, 1)
    correlations[:, np.arange(frames), np.arange(frames)] = 1
    return dict(zip(cells, correlations, strict=True))


def _overlaps(
    history: History, deviations: np.ndarray
) -> tuple[list[tuple[int, int]], np.ndarray, np.ndarray]:
    """For each measured plane and band: the rows that two frames share, and their correlation."""
    edges, described = history.bands.edges.tolist(), np.isfinite(deviations[-1])
    cells, sums = [(plane, band) for plane, band in np.argwhere(described).tolist()], []
    for plane, band in cells:
        first, end = edges[band : band + 2]
        rows = slice(first, end, -((first - end) // _FITTED_ROWS))
        values, noise = history.values[:, plane, rows].copy(), history.noise[:, plane, rows].copy()
        seen = (noise > 0).astype(np.float32)
        sums.append([seen @ seen.T, values @ values.T, (values * values - noise) @ seen.T])
    counts, products, energy = np.swapaxes(sums, 0, 1)
    scale = deviations[:, described].T[..., None].astype(np.float32)
    energy = energy / scale**2
    found = 2 * products / (scale * scale.mT) / np.maximum(energy + energy.mT, 1e-3)
    return cells, counts, found.clip(-1.2, 1.2)


def _change(
    history: History, mean: np.ndarray, sources: np.ndarray, contrast: np.ndarray
) -> np.ndarray:
    whole = history.bands.spread(history.whole_bands())
    planes, places = np.nonzero(whole & (history.noise[-1] > 0))
    weights = sources @ (history.noise[:-1, planes, places] > 0)
    before = sources * contrast[-1] / contrast[:-1] @ history.values[:-1, planes, places]
    change = np.zeros_like(mean)
    change[planes, places] = (mean[planes, places] * weights - before) / (weights + 1e-9)
    return change
