"""Scenes and their readings: on a fine mesh for scoring, and on a coarse one for training."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from tqdm import tqdm

from basestation.ect import scenes
from basestation.ect.basis import rsopnmf
from basestation.ect.elimination import LANES, BatchModel
from basestation.ect.forward import (
    FINE_RINGS,
    ForwardModel,
    calibration_readings,
    model_of,
    rings_for,
)
from basestation.ect.sensor import Sensor
from basestation.ect.tolerances import as_built

# Training takes seeds from here upward, so scenes of smaller seeds are unseen.
TRAINING_SEEDS = 1 << 40
_TRAINING_RINGS = 23
_SCENES_AN_INSTRUMENT = 4 * LANES


def draw(
    sensor: Sensor, family: scenes.Family, seed: int, time: float = 0.0, detail: int = 8
) -> np.ndarray:
    """One scene's fill, with `detail` cells along the side of each of the sensor's pixels."""
    canvas = scenes.Canvas(sensor.geometry.shape, sensor.grid * detail, seed, time)
    return family(canvas).astype(np.float32)


def to_grid(fill: np.ndarray, grid: int) -> np.ndarray:
    """[..., n, n] → [..., grid, grid], by the area that each cell has in each pixel."""
    size = fill.shape[-1]
    edges = np.arange(grid + 1)[:, None] * size / grid
    average = (
        np.diff(np.clip(edges - np.arange(size), 0, 1), axis=0).astype(np.float32) * grid / size
    )
    return average @ fill @ average.T


def scene_pictures(
    sensor: Sensor, family: scenes.Family, moments: Iterable[tuple[int, float]]
) -> Iterator[np.ndarray]:
    """Relative permittivity, finely drawn, for each (seed, time)."""
    for seed, time in moments:
        yield sensor.low + (sensor.high - sensor.low) * draw(sensor, family, seed, time)


def simulate(sensor: Sensor, pictures: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Square pictures of permittivity, of any size → (readings in pF/m, true tomograms)."""
    model, readings, truth = model_of(sensor.geometry, FINE_RINGS), [], []
    for picture in pictures:
        readings.append(model.capacitances(picture))
        truth.append(np.where(sensor.inside, to_grid(picture, sensor.grid), np.nan))
    return np.array(readings), np.array(truth, np.float32)


def add_noise(
    sensor: Sensor,
    readings: np.ndarray,
    noise: float,
    random: np.random.Generator,
    wild: float = 0.0,
    dead: Iterable[int] = (),
) -> np.ndarray:
    """`noise` is σ of the normalised readings, and the share `wild` of them is off by 0.5 to 2.

    The pairs of the `dead` electrodes, counted from 1, read 0 pF.
    """
    empty, full = calibration_readings(sensor)
    errors = random.normal(0, noise, readings.shape)
    jumps = random.uniform(0.5, 2, readings.shape) * random.choice([-1, 1], readings.shape)
    errors += jumps * (random.random(readings.shape) < wild)
    lost = np.isin(sensor.geometry.pairs + 1, list(dead)).any(axis=1)
    return np.where(lost, 0, readings + errors * (full - empty))


def snapshots(sensor: Sensor, count: int) -> np.ndarray:
    """[count, pixels inside]: the fill of training scenes, without their readings."""
    fills = training_scenes(sensor, 0, count, detail=2)
    return np.clip(to_grid(fills, sensor.grid)[:, sensor.inside], 0, 1)


def general_basis(sensor: Sensor) -> np.ndarray:
    """A basis for when the user has no snapshots of their own."""
    return rsopnmf(snapshots(sensor, 1000), iterations=15)


def quick_readings(sensor: Sensor, fills: np.ndarray) -> np.ndarray:
    """Normalised readings of [frames, n, n] fills, on the coarse mesh.

    Normalising by that mesh's own empty and full readings cancels most of its error.
    """
    model, empty, full = _coarse_model(sensor)
    measured = model.capacitances(sensor.low + (sensor.high - sensor.low) * fills)
    return (measured - empty) / (full - empty)


def training_set(sensor: Sensor, count: int, varied: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Normalised readings [count, pairs] and fill [count, pixels inside] of random scenes.

    With `varied`, the second half is seen by instruments that are not quite as described.
    """
    readings = np.empty((count, len(sensor.geometry.pairs)), np.float32)
    fills = np.empty((count, sensor.inside.sum()), np.float16)
    random, instrument = np.random.default_rng(0), sensor
    for start in tqdm(range(0, count, LANES), "simulating", unit_scale=LANES, disable=None):
        if varied and start >= count / 2 and start % _SCENES_AN_INSTRUMENT == 0:
            shifts = random.uniform(-1, 1, sensor.geometry.electrodes)
            instrument = as_built(sensor, shifts, *random.uniform(-1.1, 1.1, 2))
        batch = slice(start, min(start + LANES, count))
        fill = training_scenes(sensor, batch.start, batch.stop, max(2, 128 // sensor.grid))
        readings[batch] = quick_readings(instrument, fill)
        fills[batch] = to_grid(fill, sensor.grid)[:, sensor.inside]
    return readings, fills


@lru_cache(maxsize=1)
def _coarse_model(sensor: Sensor) -> tuple[BatchModel, np.ndarray, np.ndarray]:
    model = BatchModel(ForwardModel(sensor.geometry, rings_for(sensor.geometry, _TRAINING_RINGS)))
    empty, full = model.capacitances(np.array([[[sensor.low]], [[sensor.high]]]))
    return model, empty, full


def training_scenes(sensor: Sensor, start: int, stop: int, detail: int) -> np.ndarray:
    family = scenes.any_soil if sensor.soil else scenes.any_flow
    families = [family if k % 12 else scenes.faded(family) for k in range(start, stop)]
    numbered = enumerate(families, TRAINING_SEEDS + start)
    return np.array([draw(sensor, each, seed, detail=detail) for seed, each in numbered])
