"""The linear estimate of a shaped frame, and what the refiner is told about it."""

import dataclasses

import numpy as np

from basestation.pictures.recall import Posterior
from node.sensing import spectrum
from node.sensing.bands import Bands
from node.sensing.colour_axes import ColourAxes

_SIDE_STEP = 8  # the U-Net halves a picture three times
_TAIL_DECAY = 0.5  # of the variance, from one unmeasured band to the next
_FLOOR = 0.5  # variance in squared grey levels that no estimate gets under


@dataclasses.dataclass(frozen=True)
class LinearEstimate:
    picture: np.ndarray
    """In [-1, 1]."""
    error: float
    """Its expected root-mean-square error, which is also the unit of the refiner's output."""
    remembered: bool
    """Whether earlier frames had a part in it."""
    inputs: dict[str, np.ndarray]
    """For the shaped refiner, as a batch of one."""


def linear_estimate(
    posterior: Posterior, bands: Bands, axes: ColourAxes, mean_colour: np.ndarray
) -> LinearEstimate:
    """`mean_colour` is in [-1, 1]."""
    variances, unknown = _band_errors(posterior, bands)
    pixels = bands.size[0] * bands.size[1]
    error = float(np.sqrt((variances * unknown * bands.lengths).sum() / (3 * pixels) + _FLOOR))
    turn = axes.matrix().astype(np.float32)
    mean, change = bands.unrotate(np.stack([posterior.mean, posterior.change], dtype=np.float32))
    # Forgetting a patch spills a little into bands that were thought empty. Whitened by their own
    # variance, that would reach the refiner as a huge signal, so no band counts as below the error.
    deviations = bands.spread(np.sqrt(variances + _FLOOR).clip(error))[:, : mean.shape[1]]
    contrast = float(np.sqrt((mean**2).sum() / (3 * pixels) + error**2))
    known = ((1 - unknown) * bands.lengths).sum(axis=1) + 4
    whitening = np.sqrt(3 * pixels / known.sum()) / deviations
    views = np.stack([mean / contrast, mean * whitening, change * whitening], dtype=np.float32)
    corner = bands.scatter(turn.T @ views, bands.corner(mean.shape[1]))
    pictures = spectrum.synthesise(corner, bands.size)
    context = [
        *mean_colour,
        np.log(contrast / 25),
        np.log(error / contrast) + 1,
        *(np.log(known / pixels) / 2 + (1, 2, 2)),
        2 * posterior.remembered,
    ]
    planes = np.concatenate(pictures, axis=-1)
    padding = [(0, -side % _SIDE_STEP) for side in planes.shape[:2]]
    inputs = {
        "planes": np.pad(planes, [*padding, (0, 0)], "symmetric"),
        "context": np.array(context),
        "freedom": bands.scatter(bands.spread(np.sqrt(unknown))),
        "axes": turn,
    }
    batch = {name: value.astype(np.float32, copy=False)[None] for name, value in inputs.items()}
    picture = pictures[0] * (contrast / 127.5) + mean_colour.astype(np.float32)
    return LinearEstimate(picture, error / 127.5, posterior.remembered > 0, batch)


def transforms(size: tuple[int, int]) -> dict[str, np.ndarray]:
    """The refiner's DCT matrices, with zero columns that cut off the padding."""
    return {
        name: np.pad(spectrum.dct_matrix(side, np.dtype("f4")), [(0, 0), (0, -side % _SIDE_STEP)])
        for name, side in zip(("across", "down"), size, strict=True)
    }


def _band_errors(posterior: Posterior, bands: Bands) -> tuple[np.ndarray, np.ndarray]:
    """For all [3, bands]: the variance, and the share of it that the estimate misses."""
    count = posterior.variances.shape[1]
    variances = np.full((3, len(bands)), np.nan)
    variances[:, :count] = posterior.variances
    unknown = np.ones_like(variances)
    unknown[:, :count] = np.nan_to_num(bands.means(posterior.error) / posterior.variances, nan=1)
    before = np.full(3, np.nanmin(variances, initial=1e9) if np.isfinite(variances).any() else 1)
    for column in variances.T:
        column[:] = before = np.where(np.isnan(column), before * _TAIL_DECAY, column)
    return variances, unknown.clip(0, 1)
