"""A picture's error: against its original, or as expected without it."""

from typing import NamedTuple

import numpy as np

from basestation.pictures.spots import without_new_spots

_LEAST_LEFT = 0.25  # of a linear estimate's squared error, whatever a refiner claims


class Estimate(NamedTuple):
    """A picture in [-1, 1], and its expected root-mean-square error."""

    picture: np.ndarray
    error: float

    def refined_to(self, picture: np.ndarray) -> "Estimate":
        """Every refiner's picture comes through here, and is held to the bound on spots."""
        picture = to_signed(without_new_spots(to_levels(self.picture), to_levels(picture)))
        # A better guess at the mean is at right angles to its own error.
        left = self.error**2 - np.mean((picture - self.picture) ** 2)
        return Estimate(picture, float(np.sqrt(max(left, _LEAST_LEFT * self.error**2))))

    def replaced_by(self, picture: np.ndarray) -> "Estimate":
        """For a picture that need not agree with the measurements, every change is error."""
        added = np.mean((picture - self.picture) ** 2)
        return Estimate(picture, float(np.sqrt(self.error**2 + added)))


def psnr(original: np.ndarray, picture: np.ndarray) -> float:
    """Peak signal-to-noise ratio of an 8-bit `picture` to its `original` in dB; 100 if equal."""
    error = np.mean((original.astype(np.float64) - picture) ** 2) / 255**2
    return float(-10 * np.log10(max(error, 1e-10)))


def to_signed(picture: np.ndarray) -> np.ndarray:
    """Grey levels -> [-1, 1], the range that the networks work in."""
    return picture.astype(np.float32) / 127.5 - 1


def to_levels(picture: np.ndarray) -> np.ndarray:
    return (picture + 1) * 127.5


def to_bytes(picture: np.ndarray) -> np.ndarray:
    return np.round(to_levels(picture)).clip(0, 255).astype(np.uint8)
