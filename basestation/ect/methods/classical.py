"""The usual methods, on normalised readings Y [frames, pairs] and row-normalised S."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from basestation.ect.methods.base import PlainMethod, Setup

LANDWEBER_STEPS = 500
SMOOTHNESS = 0.01
REDUCED_SMOOTHNESS = 0.003


class _Linear(PlainMethod):
    def __init__(self, setup: Setup, matrix: np.ndarray) -> None:
        super().__init__(setup)
        self._matrix = matrix.astype(np.float32)

    def invert(self, readings: np.ndarray, earlier: int = 0) -> np.ndarray:
        return np.clip(readings[earlier:].astype(np.float32) @ self._matrix, 0, 1)


class BackProjection(_Linear):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, back_projection_matrix(setup.sensitivity))


class Tikhonov(_Linear):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, tikhonov_matrix(setup.sensitivity, setup.sensor.inside))


class Landweber(PlainMethod):
    """x ← clip(x + Sᵀ(y − Sx) / ‖S‖², 0, 1), from the back-projection."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._sensitivity = setup.sensitivity
        self._step = float(np.linalg.norm(self._sensitivity, 2) ** -2)

    def invert(self, readings: np.ndarray, earlier: int = 0) -> np.ndarray:
        readings, sensitivity = readings[earlier:], self._sensitivity
        fill = np.clip(readings @ back_projection_matrix(sensitivity), 0, 1)
        for _ in range(LANDWEBER_STEPS):
            fill += self._step * (readings - fill @ sensitivity.T) @ sensitivity
            np.clip(fill, 0, 1, out=fill)
        return fill


def back_projection_matrix(sensitivity: np.ndarray) -> np.ndarray:
    """[pairs, pixels]: x = Sᵀy / Sᵀ1, on the positive part of S, as Sᵀ1 crosses zero at the rim."""
    positive = np.maximum(sensitivity, 0)
    return positive / np.maximum(positive.sum(axis=0), 1e-12)


def roughness(inside: np.ndarray) -> sparse.csc_array:
    """LᵀL for differences between neighbouring pixels, and a little of the identity."""
    size = len(inside)
    step = sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(size - 1, size))
    same = sparse.eye_array(size)
    differences = sparse.vstack([sparse.kron(same, step), sparse.kron(step, same)], format="csc")
    differences = differences[:, inside.ravel()].tocsr()
    differences = differences[differences.sum(axis=1) == 0]
    return (differences.T @ differences + 0.01 * sparse.eye_array(inside.sum())).tocsc()


def tikhonov_matrix(sensitivity: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """[pairs, pixels]: the minimiser of ‖Sx − y‖² + λ‖Lx‖²."""
    spread = splu(roughness(inside)).solve(sensitivity.T)
    weight = SMOOTHNESS * np.eye(len(sensitivity))
    return np.linalg.solve(sensitivity @ spread + weight, spread.T)


def reduced_tikhonov_matrix(
    sensitivity: np.ndarray, inside: np.ndarray, basis: np.ndarray
) -> np.ndarray:
    """[pairs, rank]: the same for x = Φa. The basis is a prior too, so λ is smaller."""
    reduced = sensitivity @ basis
    penalty = REDUCED_SMOOTHNESS * basis.T @ (roughness(inside) @ basis)
    return reduced @ np.linalg.pinv(reduced.T @ reduced + penalty, hermitian=True)
