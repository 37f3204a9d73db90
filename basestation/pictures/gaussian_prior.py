"""The closed-form estimate from dense measurements.

The prior is x ~ N(0, aΛ), with Λ diagonal over the colour-DCT, and y = Φx + N(0, asI).
With ΦΛΦᵀ = UEUᵀ, the posterior mean is ΛΦᵀU(E + s)⁻¹Uᵀy. The level s is fitted to each
picture, so it takes in sensor noise and fine texture as well as the quantiser's error.
"""

import dataclasses
from functools import cached_property

import numpy as np

from basestation.pictures.search_matrix import SearchMatrix
from node.sensing.dense import TILE
from node.sensing.spectrum import analyse, synthesise

TILE_SHAPE = (TILE, TILE, 3)

_NOISE_LEVELS = np.geomspace(5e-4, 8, 24, dtype=np.float32)
_ROWS_AT_ONCE = 256


@dataclasses.dataclass(frozen=True, eq=False)
class Operator:
    """Φ with the eigendecomposition of ΦΛΦᵀ. Λ sums to 1, so the eigenvalues average 1."""

    sensing: np.ndarray
    spectrum: np.ndarray
    gram: np.ndarray
    eigenvalues: np.ndarray
    eigenvectors: np.ndarray

    @classmethod
    def build(
        cls, sensing: np.ndarray, spectrum: np.ndarray, gram: np.ndarray | None = None
    ) -> "Operator":
        from scipy.linalg import eigh  # NumPy's works in double precision, at half the speed.

        if gram is None:
            weighted = np.empty_like(sensing)
            for first in range(0, len(sensing), _ROWS_AT_ONCE):
                rows = slice(first, first + _ROWS_AT_ONCE)
                block = analyse(sensing[rows].reshape(-1, *TILE_SHAPE)) * np.sqrt(spectrum)
                weighted[rows] = block.reshape(len(block), -1)
            gram = weighted @ weighted.T
        eigenvalues, eigenvectors = eigh(gram, driver="evd")
        return cls(sensing, spectrum, gram, np.maximum(eigenvalues, 0), eigenvectors.copy())

    @property
    def nbytes(self) -> int:
        """With the search's two copies of Φ in eight bits."""
        return self.sensing.nbytes + 2 * self.sensing.size + 2 * self.gram.nbytes

    @cached_property
    def for_search(self) -> SearchMatrix:
        return SearchMatrix(self.sensing)

    @cached_property
    def flat_colours(self) -> np.ndarray:
        """[m, 3]: what Φ measures of a tile that is 1 in one channel."""
        return self.measure(np.tile(np.eye(3, dtype=np.float32), TILE**2)).T

    def pick(self, rows: np.ndarray) -> "Operator":
        return Operator.build(self.sensing[rows], self.spectrum, self.gram[np.ix_(rows, rows)])

    def measure(self, tiles: np.ndarray) -> np.ndarray:
        """[tiles, 64, 64, 3] -> [tiles, m]."""
        return tiles.reshape(len(tiles), -1) @ self.sensing.T

    def noise_level(self, measured: np.ndarray) -> np.ndarray:
        """For each row of `measured`, the posterior's geometric mean of s: [tiles, 1]."""
        variances = self.eigenvalues[:, None] + _NOISE_LEVELS
        energy = (measured @ self.eigenvectors) ** 2 @ (1 / variances) + 1e-12
        evidence = -(len(variances) * np.log(energy) + np.log(variances).sum(axis=0)) / 2
        odds = np.exp(evidence - evidence.max(axis=1, keepdims=True))
        return np.exp(odds @ np.log(_NOISE_LEVELS) / odds.sum(axis=1))[:, None]

    def estimate(self, measured: np.ndarray) -> np.ndarray:
        """The posterior mean: [tiles, m] -> [tiles, 64, 64, 3]."""
        weights = measured @ self.eigenvectors / (self.eigenvalues + self.noise_level(measured))
        pulled = (weights @ self.eigenvectors.T @ self.sensing).reshape(-1, *TILE_SHAPE)
        return synthesise(analyse(pulled) * self.spectrum)

    def expected_error(self, measured: np.ndarray) -> float:
        """The root-mean-square error of `estimate`, for one tile, by leaving out each row in turn.

        A Gaussian row that an estimate has not seen misses by the length of its error, on average.
        """
        inverse = 1 / (self.eigenvalues + self.noise_level(measured)[0])
        weights = self.eigenvectors @ (measured[0] @ self.eigenvectors * inverse)
        diagonal = self.eigenvectors**2 @ inverse
        return float(np.sqrt(np.mean((weights / diagonal) ** 2) / self.sensing.shape[1]))


def refiner_inputs(
    operator: Operator, measured: np.ndarray, means: np.ndarray, prior: np.ndarray
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The dense refiner's inputs, and the contrast that its output must be multiplied by.

    `measured` is Φ(x − means), for x in [-1, 1]. `prior` is a guess at x − means, or zeros.
    """
    contrast = _rms(measured) / np.float32(np.sqrt(prior[0].size))
    has_prior = np.count_nonzero(prior, axis=(1, 2, 3))[:, None] > 0
    residual = measured - operator.measure(prior) if has_prior.any() else measured
    noise = operator.noise_level(residual)
    context = [
        means,
        np.log(contrast / 0.2).clip(-2.5, None),
        np.full_like(noise, np.log(measured.shape[1] / 400).clip(-2, 1.5)),
        np.log(noise / 0.02) / 3,
        has_prior,
        np.log(_rms(residual) / _rms(measured)).clip(-3, 1),
    ]
    inputs = {
        "measured": measured / contrast,
        "residual": residual / contrast,
        "prior": prior / contrast[..., None, None],
        "noise": noise,
        "context": np.concatenate(context, axis=1, dtype=np.float32),
        "sensing": operator.sensing,
        "eigenvalues": operator.eigenvalues,
        "eigenvectors": operator.eigenvectors,
    }
    return inputs, contrast[..., None, None]


def _rms(rows: np.ndarray) -> np.ndarray:
    return np.sqrt((rows**2).mean(axis=1, keepdims=True) + 1e-6)
