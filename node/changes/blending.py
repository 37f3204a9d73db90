"""The node's own word on a forecast: how much more of each of its bases to take."""

import numpy as np

from node.changes.coder import Coder

_UNITS = np.array([1 / 16, 1 / 8, 1 / 8, 1 / 4])
_BANDS = (slice(0, 3), slice(3, 9))  # Brightness and colour are blended apart.
_DEPTH = 4  # Coarser levels are too small to pay for a blend.
_LIMIT = 16


def none() -> np.ndarray:
    return np.zeros((len(_BANDS), len(_UNITS)), int)


def code(coder: Coder, blend: np.ndarray, depth: int) -> np.ndarray:
    result = none()
    for part, weights in enumerate(blend.tolist() if depth <= _DEPTH else []):
        if coder.flag(f"blended{part}", any(weights)):
            result[part] = [coder.signed(f"blend{at}", w, _LIMIT) for at, w in enumerate(weights)]
    return result


def apply(bases: np.ndarray, blend: np.ndarray) -> np.ndarray:
    detail = np.add(bases[0], bases[-1], dtype=np.float32)
    for bands, weights in zip(_BANDS, (blend * _UNITS).astype(np.float32), strict=True):
        for base, weight in zip(bases, weights, strict=True):
            if weight:
                detail[bands] += np.rint(base[bands] * weight)
    return detail


def fit(bases: np.ndarray, target: np.ndarray, depth: int, price: float) -> np.ndarray:
    """By least squares, where it pays at `price` a bit."""
    blend = none()
    for part, bands in enumerate(_BANDS if depth <= _DEPTH else ()):
        gram, pull = np.zeros((len(_UNITS), len(_UNITS))), np.zeros(len(_UNITS))
        for band in range(bands.start, bands.stop):
            flat = bases[:, band].reshape(len(_UNITS), -1).astype(np.float32, copy=False)
            products = np.vstack([flat, target[band].ravel() - flat[0] - flat[-1]]) @ flat.T
            gram += products[:-1] * np.outer(_UNITS, _UNITS) / price
            pull += products[-1] * _UNITS / price
        ridge = (1.5 + 1e-5 * gram.max()) * np.eye(len(_UNITS))
        weights = np.rint(np.linalg.solve(gram + ridge, pull)).clip(-_LIMIT, _LIMIT)
        bits = 6 + (2.5 + 2 * np.log2(np.abs(weights[weights != 0]))).sum()
        if 2 * pull @ weights - weights @ gram @ weights > bits:
            blend[part] = weights
    return blend
