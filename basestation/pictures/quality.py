"""Scoring a picture against its original."""

import numpy as np


def psnr(original: np.ndarray, picture: np.ndarray) -> float:
    """Peak signal-to-noise ratio of two 8-bit pictures in dB; 100 where they are equal."""
    error = np.mean((original.astype(np.float64) - picture) ** 2) / 255**2
    return float(-10 * np.log10(max(error, 1e-10)))


def to_signed(picture: np.ndarray) -> np.ndarray:
    """Grey levels -> [-1, 1], the range that the networks work in."""
    return picture.astype(np.float32) / 127.5 - 1


def to_bytes(picture: np.ndarray) -> np.ndarray:
    return np.round((picture + 1) * 127.5).clip(0, 255).astype(np.uint8)
