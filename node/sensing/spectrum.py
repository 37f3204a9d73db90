"""The orthonormal colour transform and DCT."""

from functools import lru_cache

import numpy as np

# Rows: brightness, red against blue, green against both.
COLOUR = np.array([[1, 1, 1], [1, 0, -1], [-1, 2, -1]]) / np.sqrt([[3], [2], [6]])


@lru_cache(maxsize=8)
def dct_matrix(length: int, dtype: np.dtype) -> np.ndarray:
    """DCT-II, with a row for each frequency."""
    steps = np.arange(length)
    matrix = np.cos(np.pi / length * steps[:, None] * (steps + 0.5)) * np.sqrt(2 / length)
    matrix[0] /= np.sqrt(2)
    return matrix.astype(dtype)


def analyse(pictures: np.ndarray) -> np.ndarray:
    """Floating-point pictures [..., height, width, 3] -> coefficients [..., 3, height, width]."""
    *_, height, width, _ = pictures.shape
    planes = np.moveaxis(pictures @ COLOUR.T.astype(pictures.dtype), -1, -3).copy()
    return dct_matrix(height, planes.dtype) @ planes @ dct_matrix(width, planes.dtype).T


def synthesise(coefficients: np.ndarray) -> np.ndarray:
    """The inverse, and adjoint, of `analyse`."""
    *_, height, width = coefficients.shape
    dtype = coefficients.dtype
    planes = dct_matrix(height, dtype).T @ coefficients @ dct_matrix(width, dtype)
    return np.moveaxis(planes, -3, -1).copy() @ COLOUR.astype(dtype)
