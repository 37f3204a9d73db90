"""`engecs` on a shaped frame: G(z) fitted to the coarse bands of a linear estimate."""

from functools import cache

import numpy as np

from basestation.pictures.latent_search import Engine, Objective, engecs
from node.sensing import spectrum
from node.sensing.bands import bands_for
from node.sensing.dense import TILE, TILE_VALUES

_COARSE_BANDS = (6, 3, 3)


def drawn_like(engine: Engine, estimate: np.ndarray) -> np.ndarray:
    """Algorithm 1, with the coarse coefficients for measurements."""
    # Scaled to the length of a row of the dense Φ, which the paper's settings assume.
    sensing = _coarse_rows() * np.sqrt(len(_coarse_rows()), dtype=np.float32)
    measured = sensing @ _resized(estimate, (TILE, TILE)).ravel()
    drawn = engecs(engine, Objective.published(sensing, measured))
    return _resized(drawn, (estimate.shape[1], estimate.shape[0]))


@cache
def _coarse_rows() -> np.ndarray:
    """Orthonormal rows over a tile: the three means and the coarse colour-DCT coefficients."""
    bands = bands_for((TILE, TILE))
    chosen = [
        plane * TILE**2 + place
        for plane, count in enumerate(_COARSE_BANDS)
        for place in (0, *bands.order[: bands.edges[count]])
    ]
    units = np.zeros((len(chosen), TILE_VALUES), np.float32)
    units[np.arange(len(chosen)), chosen] = 1
    return spectrum.synthesise(units.reshape(-1, 3, TILE, TILE)).reshape(len(chosen), -1)


def _resized(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Stretched by cutting or padding its spectrum."""
    width, height = size
    coefficients = spectrum.analyse(picture)[:, :height, :width]
    padded = np.zeros((3, height, width), np.float32)
    padded[:, : coefficients.shape[1], : coefficients.shape[2]] = coefficients
    return spectrum.synthesise(padded * (padded.size / picture.size) ** 0.5)
