"""Dropping remembered detail where the scene has changed, so that no old plant shows as present."""

import dataclasses

import numpy as np

from basestation.pictures.recall import Posterior
from node.sensing import spectrum
from node.sensing.bands import Bands

_WINDOW = 0.8  # in the finest spacing that the coarse bands resolve
_CALM = 0.2  # of the mean energy, added everywhere so that flat parts do not count as changed
_FORGETS_BELOW = 0.65
_KEEPS_ABOVE = 0.95


def forget_changed(posterior: Posterior, alone: np.ndarray, bands: Bands) -> Posterior:
    """Fall back on `alone`, the present frame's own estimate, where its coarse bands changed."""
    from scipy.ndimage import gaussian_filter  # Slow to load, and stills need none.

    compared = posterior.change != 0
    if not compared.any():
        return posterior
    whitening = compared / bands.spread(np.sqrt(np.nan_to_num(posterior.variances, nan=1)))
    now, change = _pictures(np.stack([posterior.mean, posterior.change]) * whitening, bands)
    spacing = np.sqrt(now[..., 0].size / compared.any(axis=0).sum())

    def local(energy: np.ndarray) -> np.ndarray:
        return gaussian_filter(energy.sum(axis=-1), _WINDOW * spacing, truncate=2.5)

    differing, total = local(change**2), local(now**2 + (now - change) ** 2)
    likeness = 1 - differing / (total + _CALM * total.mean())
    likeness /= max(float(np.median(likeness)), 0.1)
    stale = ((_KEEPS_ABOVE - likeness) / (_KEEPS_ABOVE - _FORGETS_BELOW)).clip(0, 1)
    if not stale.any():
        return posterior
    ghost = _pictures(posterior.mean - alone, bands) * stale[..., None]
    ghost = bands.rotate(bands.gather(spectrum.analyse(ghost))[:, : alone.shape[1]])
    return dataclasses.replace(posterior, mean=posterior.mean - ghost)


def _pictures(rotated: np.ndarray, bands: Bands) -> np.ndarray:
    return spectrum.synthesise(bands.scatter(bands.unrotate(rotated.astype(np.float32))))
