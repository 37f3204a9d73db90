"""Dropping remembered detail where the scene has changed, so that no old plant shows as present."""

import dataclasses

import numpy as np

from basestation.pictures.recall import Posterior
from node.sensing import spectrum
from node.sensing.bands import Bands

_CALM = 0.2  # of the mean energy, added everywhere so that flat parts do not count as changed
_LIKENESS = (0.65, 0.95)  # below the first all is forgotten, and above the second all is kept
_WINDOW = 1.7  # in the finest spacing that the rows resolve
_SIGNIFICANCE = 2.6
_DENIED = 0.5  # the share of remembered detail that must be shown gone for all of it to go


def forget_changed(posterior: Posterior, alone: Posterior, bands: Bands) -> Posterior:
    """Fall back on `alone`, the present frame's own estimate, wherever memory is out of date."""
    whitening = 1 / bands.spread(np.sqrt(np.nan_to_num(posterior.variances, nan=np.inf)))
    stale = np.maximum(
        _unlike(posterior, whitening, bands), _denied(posterior, alone.mean != 0, whitening, bands)
    )
    if not stale.any():
        return posterior
    ghost = _pictures(posterior.mean - alone.mean, bands) * stale[..., None]
    ghost = bands.rotate(bands.gather(spectrum.analyse(ghost), alone.mean.shape[1]))
    return dataclasses.replace(posterior, mean=posterior.mean - ghost)


def _unlike(posterior: Posterior, whitening: np.ndarray, bands: Bands) -> np.ndarray:
    """0 to 1 at each pixel: how unlike their old selves the wholly measured bands are."""
    compared = posterior.change != 0
    views = np.stack([posterior.mean, posterior.change]) * (compared * whitening)
    now, change = _pictures(views, bands)
    window = 0.8 * np.sqrt(now[..., 0].size / max(compared.any(axis=0).sum(), 16))
    total = _local(now**2 + (now - change) ** 2, window)
    likeness = 1 - _local(change**2, window) / (total + _CALM * total.mean() + 1e-9)
    return np.interp(likeness / max(float(np.median(likeness)), 0.1), _LIKENESS, (1, 0))


def _denied(
    posterior: Posterior, seen: np.ndarray, whitening: np.ndarray, bands: Bands
) -> np.ndarray:
    """0 to 1 at each pixel: how surely the rows of partly measured bands deny what was expected.

    Where something is gone, those rows' surprise, projected back, is the thing itself negated.
    Each frame measures the rows that are oldest, so this holds for as long as any of it is left.
    """
    shares = bands.spread(bands.means(seen.astype(np.float32)))
    weights = whitening * np.sqrt(1 - shares) * (shares > 0)
    expected = posterior.expected * weights
    views = [expected, expected * np.sqrt(shares), seen * (expected - posterior.mean * weights)]
    whole, tested, missing = _pictures(np.stack(views), bands)
    spacing = np.sqrt(whole[..., 0].size / max(weights.any(axis=0).sum(), 16))
    scatter = whole**2 * np.mean(missing**2, axis=(0, 1))
    chance = np.sqrt(_local(scatter, _WINDOW * spacing) / (4 * np.pi * _WINDOW**2))
    gone = _local(whole * missing, _WINDOW * spacing) - _SIGNIFICANCE * chance
    return (gone / (_DENIED * _local(tested**2, _WINDOW * spacing) + 1e-9)).clip(0, 1)


def _local(products: np.ndarray, window: float) -> np.ndarray:
    """Summed over colours, and averaged over a Gaussian window."""
    from scipy.ndimage import gaussian_filter  # Slow to load, and stills need none.

    return gaussian_filter(products @ np.ones(3, products.dtype), window, truncate=2.5)


def _pictures(rotated: np.ndarray, bands: Bands) -> np.ndarray:
    """With no more pixels than the measured bands resolve."""
    used = rotated.reshape(-1, rotated.shape[-1]).any(axis=0)
    ordered = bands.unrotate(rotated[..., : bands.reach(np.flatnonzero(used))].astype(np.float32))
    return spectrum.synthesise(bands.scatter(ordered, bands.corner(rotated.shape[-1])))
