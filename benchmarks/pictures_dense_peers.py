"""The paper's kinds of peer, from deepinv. Each gets the same Φ, packets and channel means.

Their thresholds were chosen on training pictures.
"""

from collections.abc import Callable
from functools import partial

import deepinv
import numpy as np
import torch

from node.sensing.spectrum import COLOUR

ITERATIONS = 200
FINAL_THRESHOLDS = {"wavelet": 0.0003, "tv": 0.002}
BM3D_SIGMAS = np.geomspace(0.15, 0.05, 5)

Solver = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Peers:
    """Solvers take Φ(x − means) [pictures, m] and the means, and give pictures in [-1, 1]."""

    def __init__(self, sensing: np.ndarray) -> None:
        torch.set_num_threads(1)
        self.sensing = torch.from_numpy(sensing)
        self.colour = torch.from_numpy(COLOUR).float()
        # Orthonormal rows over decorrelated colour planes: the best footing for these methods.
        planes = (self.sensing.reshape(-1, 64, 64, 3) @ self.colour.T).movedim(3, 1).flatten(1)
        self.whitening = torch.linalg.inv(torch.linalg.cholesky(planes @ planes.T))
        self.rows = self.whitening @ planes

    def solvers(self) -> dict[str, Solver]:
        return {
            "Lasso": partial(self._on_planes, partial(self._fista, "wavelet")),
            "TV": partial(self._on_planes, partial(self._fista, "tv")),
            "plug-and-play": partial(self._on_planes, self._bm3d),
        }

    def _on_planes(self, solve: Callable, measured: np.ndarray, means: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            planes = solve(torch.from_numpy(measured) @ self.whitening.T)
        return (planes.movedim(1, 3) @ self.colour).numpy() + means[:, None, None]

    def _project(self, planes: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        return planes + ((target - planes.flatten(1) @ self.rows.T) @ self.rows).view_as(planes)

    def _fista(self, prior: str, target: torch.Tensor) -> torch.Tensor:
        if prior == "tv":
            shrink = deepinv.models.TVDenoiser(n_it_max=8, tau=0.1)
        else:
            shrink = deepinv.models.WaveletDenoiser(level=4, wv="db2", mode="reflect")
        final = FINAL_THRESHOLDS[prior] * (len(self.rows) / 614) ** 0.5
        planes = ahead = torch.zeros(len(target), 3, 64, 64)
        for step, threshold in enumerate(np.geomspace(10 * final, final, ITERATIONS).tolist()):
            before, planes = planes, shrink(self._project(ahead, target), threshold)
            ahead = planes + min(step / (step + 3), 0.95) * (planes - before)
        return planes

    def _bm3d(self, target: torch.Tensor) -> torch.Tensor:
        denoise = deepinv.models.BM3D(use_legacy=False, search_radius=10)
        planes = self._fista("tv", target)
        for sigma in BM3D_SIGMAS.tolist():
            planes = self._project(denoise(self._project(planes, target), sigma), target)
        return planes
