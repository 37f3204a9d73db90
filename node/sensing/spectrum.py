"""The orthonormal colour transform and DCT."""

from functools import lru_cache

import numpy as np

# Rows: brightness, red against blue, green against both.
COLOUR = np.array([[1, 1, 1], [1, 0, -1], [-1, 2, -1]]) / np.sqrt([[3], [2], [6]])

_MATRIX_PIXELS = 128 * 128  # up to here, matrix products beat the FFT


@lru_cache(maxsize=16)
def dct_matrix(length: int, dtype: np.dtype) -> np.ndarray:
    """DCT-II, with a row for each frequency."""
    steps = np.arange(length)
    matrix = np.cos(np.pi / length * steps[:, None] * (steps + 0.5)) * np.sqrt(2 / length)
    matrix[0] /= np.sqrt(2)
    return matrix.astype(dtype)


def analyse(pictures: np.ndarray) -> np.ndarray:
    """Floating-point pictures [..., height, width, 3] -> coefficients [..., 3, height, width]."""
    *batch, height, width, _ = pictures.shape
    colours = pictures.reshape(*batch, -1, 3).swapaxes(-1, -2)
    planes = (COLOUR.astype(pictures.dtype) @ colours).reshape(*batch, 3, height, width)
    if height * width <= _MATRIX_PIXELS:
        return dct_matrix(height, planes.dtype) @ planes @ dct_matrix(width, planes.dtype).T
    return _fast_dct(_fast_dct(planes).swapaxes(-1, -2)).swapaxes(-1, -2)


def synthesise(coefficients: np.ndarray, size: tuple[int, int] | None = None) -> np.ndarray:
    """The inverse, and adjoint, of `analyse`. A larger `size` pads the spectrum with zeros."""
    *batch, _, rows, columns = coefficients.shape
    dtype, (width, height) = coefficients.dtype, size or (columns, rows)
    planes = dct_matrix(height, dtype)[:rows].T @ coefficients @ dct_matrix(width, dtype)[:columns]
    colours = planes.reshape(*batch, 3, -1).swapaxes(-1, -2)
    return (colours @ COLOUR.astype(dtype)).reshape(*batch, height, width, 3)


def _fast_dct(rows: np.ndarray) -> np.ndarray:
    """The DCT-II of each row by one real FFT (Makhoul, 1980)."""
    length = rows.shape[-1]
    folded = np.concatenate([rows[..., ::2], rows[..., 1::2][..., ::-1]], axis=-1)
    half = np.fft.rfft(folded, norm="ortho")
    twiddles = np.sqrt(2) * np.exp(-0.5j * np.pi / length * np.arange(half.shape[-1]))
    twiddles[0] = 1
    half *= twiddles.astype(half.dtype)
    folded[..., : half.shape[-1]] = half.real
    np.negative(half.imag[..., (length - 1) // 2 : 0 : -1], out=folded[..., half.shape[-1] :])
    return folded
