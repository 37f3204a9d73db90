"""The generator on the shaped path: G(z) fitted to the coarse bands of a linear estimate."""

from functools import cache

import numpy as np

from basestation.pictures.latent_search import Engine, Objective, engecs, search
from basestation.pictures.model import Model
from basestation.pictures.observation import Observation
from node.sensing import spectrum
from node.sensing.bands import bands_for
from node.sensing.dense import TILE, TILE_VALUES

_SEARCH_STEPS = 12
_MISFIT = 0.1  # the variance by which G(z) is expected to miss a coarse coefficient
_COARSE_BANDS = (6, 3, 3)
_MAX_BANDS = 12


class GeneratorGuess:
    def __init__(self, model: Model, engine: Engine) -> None:
        self._model, self._engine = model, engine

    def engecs(self, estimate: np.ndarray) -> np.ndarray:
        """Algorithm 1, with the coarse coefficients for measurements."""
        # Scaled to the length of a row of the dense Φ, which the paper's settings assume.
        sensing = _coarse_rows() * np.sqrt(len(_coarse_rows()), dtype=np.float32)
        measured = sensing @ _resized(estimate, (TILE, TILE)).ravel()
        drawn = engecs(self._engine, Objective.published(sensing, measured))
        return _resized(drawn, (estimate.shape[1], estimate.shape[0]))

    def observation(self, estimate: np.ndarray, present: Observation) -> Observation:
        """G(z) as if it were an earlier frame, which the scene then trusts as far as it agrees."""
        small, sensing = _resized(estimate, (TILE, TILE)), _coarse_rows()
        weights = np.full(len(sensing), 1 / _MISFIT)
        objective = Objective(sensing, sensing @ small.ravel(), weights, alpha=1, beta=0)
        latent = self._model.run("encoder", {"picture": small[None]})
        drawn = self._engine.generate(search(self._engine, objective, latent, _SEARCH_STEPS))[0]

        bands = bands_for((estimate.shape[1], estimate.shape[0]))
        reach = bands.edges[min(len(bands), _MAX_BANDS)]
        ordered = bands.gather(spectrum.analyse(_resized(drawn * 127.5, bands.size)))[:, :reach]
        rotated = bands.rotate(present.axes.matrix() @ ordered)
        variances = np.full_like(present.variances, np.nan)
        variances[:, :_MAX_BANDS] = bands.means(rotated**2) + 1e-3
        place, plane = np.divmod(np.arange(rotated.size), 3)
        noise = 0.01 * bands.spread(variances)[plane, place]
        return Observation(present.axes, variances, plane, place, rotated[plane, place], noise)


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
