"""Pictures for tests, drawn by the demo's simulated bed."""

from functools import cache

import numpy as np

from basestation.simulation.bed import Bed
from node.pictures import fit_picture


@cache
def bed_picture(seed=0, frame=0, size=(64, 64), season=0.6):
    return fit_picture(Bed(seed).picture(season, frame), size)


def time_lapse(count, seed=0, size=(64, 64)):
    """One view under changing light, with a little sensor noise."""
    rng = np.random.default_rng(seed)
    picture = bed_picture(seed, size=size)
    frames = [
        picture * rng.uniform(0.8, 1.1) + rng.normal(0, 1, picture.shape) for _ in range(count)
    ]
    return [frame.clip(0, 255).astype(np.uint8) for frame in frames]


def unrelated(seed, size=(64, 64)):
    """A part of another bed, so that its plants stand elsewhere."""
    rng = np.random.default_rng(seed)
    left, top = rng.integers(0, 130, 2)
    whole = Bed(seed).picture(rng.uniform(0.4, 1), 0).rotate(90 * seed)
    return fit_picture(whole.crop((left, top, left + 250, top + 250)), size)


def pattern(size=(64, 64)):
    """The test picture of docs/protocol.md."""
    y, x, c = np.indices((size[1], size[0], 3))
    return (x + 2 * y + 9 * c + (x * x + (c + 1) * y * y + 3 * x * y) // 64 % 40).astype(np.uint8)
