"""The paper's kinds of peer, from deepinv. Each gets the same Φ, packets and channel means.

Their thresholds were chosen on training pictures.
"""

from collections.abc import Callable
from functools import partial

import deepinv
import numpy as np
import torch

from basestation.pictures.model import SHIPPED, weights_path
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
            "wavelet Lasso": partial(self._on_planes, partial(self._fista, "wavelet")),
            "TV": partial(self._on_planes, partial(self._fista, "tv")),
            "plug-and-play BM3D": partial(self._on_planes, self._bm3d),
            "CSGM": self._csgm,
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

    def _csgm(self, measured: np.ndarray, means: np.ndarray) -> np.ndarray:
        """As the paper ran it: the same generator, and the better of two 500-step searches."""
        torch.manual_seed(0)
        physics = deepinv.physics.LinearPhysics(A=lambda x: x.flatten(1) @ self.sensing.T)
        search = deepinv.models.CSGMGenerator(Generator(), 500, 0, 0.1).eval()
        pictures = []
        for row in torch.from_numpy(measured + np.tile(means, 64 * 64) @ self.sensing.numpy().T):
            tries = torch.cat([search(row[None], physics).detach() for _ in range(2)])
            pictures.append(tries[(physics.A(tries) - row).norm(dim=1).argmin()].numpy())
        return np.stack(pictures)


class Generator(torch.nn.Module):
    """The shipped generator's weights, run by PyTorch."""

    nz = 100

    def __init__(self) -> None:
        super().__init__()
        saved = np.load(weights_path(SHIPPED, "generator"))
        self.matrix, self.bias, *rest = (torch.from_numpy(w).float() for w in saved.values())
        self.kernels = [kernel.permute(3, 2, 0, 1).contiguous() for kernel in rest[::2]]
        self.biases = rest[1::2]

    def forward(self, latent: torch.Tensor) -> torch.Tensor:
        x = torch.tanh(latent.flatten(1) @ self.matrix + self.bias).view(1, 4, 4, -1).movedim(3, 1)
        for kernel, bias in zip(self.kernels, self.biases, strict=True):
            x = torch.tanh(torch.conv_transpose2d(x, kernel, bias, 2, 1)[..., :-1, :-1])
        return x.movedim(1, 3)
