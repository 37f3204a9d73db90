"""The forward model: ∇·(ε∇φ) = 0 by linear finite elements, and C_ij = −ε₀ ∫ ε ∇φ_i·∇φ_j."""

from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.constants import epsilon_0
from scipy.sparse.linalg import splu
from skfem import Basis, ElementTriP1
from skfem.models.poisson import laplace

from basestation.ect.mesh import build_mesh
from basestation.ect.sensor import Geometry, Sensor

PICOFARADS_PER_METRE = epsilon_0 * 1e12
FINE_RINGS = 75
# Enough to check readings and to correct a network's picture, and solved in a fifth of the time.
ROUGH_RINGS = 32

Field = tuple[sparse.csr_array, np.ndarray]
"""The stiffness matrix, and the potentials [nodes, electrodes] with each at 1 V in turn."""


class ForwardModel:
    """Capacitances in pF/m, in the order of `Geometry.pairs`. `rings` sets the mesh's fineness."""

    def __init__(self, geometry: Geometry, rings: int = FINE_RINGS) -> None:
        self.geometry = geometry
        self.mesh = build_mesh(geometry, rings)
        basis = Basis(self.mesh.triangles, ElementTriP1(), intorder=1)
        self.element_nodes = basis.element_dofs.T
        self.element_stiffness = laplace.elemental(basis).tolocal()
        # The empty sensor's field gives both its calibration and the sensitivity matrix.
        self._uniform = lru_cache(maxsize=2)(self._solve_uniform)
        self._weights = lru_cache(maxsize=4)(self.mesh.pixel_weights)

    def element_permittivity(self, pictures: np.ndarray) -> np.ndarray:
        """[frames, n, n] permittivity, of any n → [elements, frames].

        An element that an edge crosses takes the geometric mean, which lies between the bounds
        for layers along the field and across it.
        """
        weights = self._weights(pictures.shape[-1])
        mixed = np.exp(weights @ np.log(pictures).reshape(len(pictures), -1).T)
        fixed = self.mesh.fixed_permittivity[:, None]
        return np.where(fixed > 0, fixed, mixed)

    def capacitances(self, picture: np.ndarray | float) -> np.ndarray:
        """For one [n, n] picture of relative permittivity, or one value throughout."""
        stiffness, potentials = self._solve(picture)
        first, second = self.geometry.pairs.T
        return -PICOFARADS_PER_METRE * (potentials.T @ (stiffness @ potentials))[first, second]

    def jacobian(self, picture: np.ndarray | float, grid: int) -> np.ndarray:
        """[pairs, grid²]: ∂C_ij/∂ε = −ε₀ ∫ ∇φ_i·∇φ_j over each pixel."""
        local = self._solve(picture)[1][self.element_nodes]
        flux = self.element_stiffness @ local
        to_pixels = self._weights(grid).T
        rows = [
            to_pixels @ np.einsum("ea,eaj->ej", local[:, :, i], flux[:, :, i + 1 :])
            for i in range(self.geometry.electrodes - 1)
        ]
        return -PICOFARADS_PER_METRE * np.hstack(rows).T

    def _solve(self, picture: np.ndarray | float) -> Field:
        if np.ndim(picture) == 0:
            return self._uniform(float(picture))
        return self._field(self.element_permittivity(np.asarray(picture, float)[None])[:, 0])

    def _solve_uniform(self, permittivity: float) -> Field:
        fixed = self.mesh.fixed_permittivity
        return self._field(np.where(fixed > 0, fixed, permittivity))

    def _field(self, permittivity: np.ndarray) -> Field:
        values = (permittivity[:, None, None] * self.element_stiffness).ravel()
        rows, columns = self.element_nodes.repeat(3, axis=1), np.tile(self.element_nodes, 3)
        stiffness = sparse.csr_array((values, (rows.ravel(), columns.ravel())))
        free, potentials = self.mesh.free, self.mesh.drive.copy()
        factors = splu(
            stiffness[free][:, free].tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            options={"SymmetricMode": True},
        )
        potentials[free] = factors.solve(-(stiffness @ potentials)[free])
        return stiffness, potentials


def rings_for(geometry: Geometry, up_to_16_electrodes: int) -> int:
    return up_to_16_electrodes * max(16, geometry.electrodes) // 16


@lru_cache(maxsize=4)
def model_of(geometry: Geometry, rings: int) -> ForwardModel:
    return ForwardModel(geometry, rings)


@lru_cache(maxsize=64)
def uniform_capacitances(
    geometry: Geometry, permittivity: float, rings: int = FINE_RINGS
) -> np.ndarray:
    if permittivity != 1 and not (geometry.wall or geometry.screen):
        return permittivity * uniform_capacitances(geometry, 1.0, rings)
    return model_of(geometry, rings).capacitances(permittivity)


def calibration_readings(sensor: Sensor, rings: int = FINE_RINGS) -> tuple[np.ndarray, np.ndarray]:
    """Empty and full, in pF/m."""
    empty, full = (
        uniform_capacitances(sensor.geometry, e, rings) for e in (sensor.low, sensor.high)
    )
    return empty, full


def sensitivity_matrix(sensor: Sensor, rings: int = FINE_RINGS) -> np.ndarray:
    """S [pairs, pixels inside], with rows that sum to 1: normalised readings ≈ S · fill."""
    matrix = _empty_jacobian(sensor, rings) if sensor.sensitivity is None else sensor.sensitivity
    return matrix / matrix.sum(axis=1, keepdims=True)


@lru_cache(maxsize=16)
def _empty_jacobian(sensor: Sensor, rings: int) -> np.ndarray:
    jacobian = model_of(sensor.geometry, rings).jacobian(sensor.low, sensor.grid)
    return jacobian[:, sensor.inside.ravel()]
