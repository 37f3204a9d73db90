"""Training batches: simulated scenes with fresh noise and faults each time they are drawn."""

from collections.abc import Iterator

import numpy as np

from basestation.ect.features import Features
from basestation.ect.symmetry import permute
from basestation.ect.tolerances import GAIN, standing_level

BATCH = 512

Batches = Iterator[tuple[np.ndarray, np.ndarray]]


def estimator_batches(
    features: Features, readings: np.ndarray, fills: np.ndarray, random: np.random.Generator
) -> Batches:
    """(features, fill), as the station prepares them after it has found the faults."""
    pairs = features.sensor.geometry.pairs
    electrodes = features.sensor.geometry.electrodes
    standing = standing_level(features.sensor)
    while True:
        rows = random.integers(len(readings), size=BATCH)
        noise = 0.002 * 30 ** (random.random((BATCH, 1)) ** 1.3)
        noisy = readings[rows] + noise * random.standard_normal((BATCH, len(pairs)), np.float32)
        drift = _sometimes(random, 0.1) * random.normal(0, 0.01, (BATCH, electrodes))
        noisy += drift[:, pairs].sum(axis=2) * (0.3 + readings[rows])
        gains = _sometimes(random, 0.25) * random.uniform(-GAIN, GAIN, noisy.shape)
        noisy += gains * (standing + readings[rows])

        faulty = np.zeros((BATCH, electrodes), bool)
        for share in (0.17, 0.02):
            faulty |= _sometimes(random, share) & (
                np.arange(electrodes) == random.integers(electrodes, size=(BATCH, 1))
            )
        wild = _sometimes(random, 0.08) & (random.random(noisy.shape) < 0.03)
        filled = features.prior.fill(noisy, faulty[:, pairs].any(axis=2) | wild)
        inputs, images = features.of(filled, faulty)
        target = permute(fills[rows], features.symmetry.pixels, images)
        yield inputs, target


def predictor_batches(
    features: Features, readings: np.ndarray, fills: np.ndarray, random: np.random.Generator
) -> Batches:
    """(fill, readings), turned as the estimator turns them."""
    symmetry = features.symmetry
    within_range = np.flatnonzero(fills.max(axis=1) <= 1)
    while True:
        rows = random.choice(within_range, BATCH)
        images = symmetry.choose(readings[rows] + random.normal(0, 0.02, readings[rows].shape))
        yield (
            permute(fills[rows], symmetry.pixels, images),
            permute(readings[rows], symmetry.pairs, images),
        )


def _sometimes(random: np.random.Generator, share: float) -> np.ndarray:
    return random.random((BATCH, 1)) < share
