"""`engecs` on a shaped frame: G(z) fitted to the coarse bands of a linear estimate."""

from functools import cache

import numpy as np

from basestation.pictures.latent_search import Engine, Objective, engecs
from basestation.pictures.search_matrix import SearchMatrix
from node.sensing import spectrum
from node.sensing.bands import bands_for
from node.sensing.dense import TILE, TILE_VALUES

_COARSE_BANDS = (6, 3, 3)
_MISFIT_SHARE = 0.1  # only a first guess


def drawn_like(engine: Engine, estimate: np.ndarray) -> np.ndarray:
    """Algorithm 1, with the coarse coefficients for measurements."""
    matrix = _coarse_rows()
    measured = matrix.exact @ _resized(estimate, (TILE, TILE)).ravel()
    drawn = engecs(engine, Objective.likeliest(matrix, measured, _MISFIT_SHARE * measured.var()))
    return _resized(drawn, (estimate.shape[1], estimate.shape[0]))


@cache
def _coarse_rows() -> SearchMatrix:
    """Orthogonal rows over a tile: the three means and the coarse colour-DCT coefficients."""
    bands = bands_for((TILE, TILE))
    chosen = [
        plane * TILE**2 + place
        for plane, count in enumerate(_COARSE_BANDS)
        for place in (0, *bands.order[: bands.edges[count]])
    ]
    units = np.zeros((len(chosen), TILE_VALUES), np.float32)
    # The mean square of what they measure is then its energy, as the paper's settings assume.
    units[np.arange(len(chosen)), chosen] = np.sqrt(len(chosen))
    rows = spectrum.synthesise(units.reshape(-1, 3, TILE, TILE))
    return SearchMatrix(rows.reshape(len(chosen), -1))


def _resized(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Stretched by cutting or padding its spectrum."""
    width, height = size
    coefficients = spectrum.analyse(picture)[:, :height, :width]
    padded = np.zeros((3, height, width), np.float32)
    padded[:, : coefficients.shape[1], : coefficients.shape[2]] = coefficients
    return spectrum.synthesise(padded * (padded.size / picture.size) ** 0.5)
