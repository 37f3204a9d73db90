"""Short, varied time-lapses to fit on: real ones, and still pictures set in motion."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

SIDE = 256


def from_camera(paths: Sequence[Path], length: int, rng: np.random.Generator) -> list[np.ndarray]:
    """A stretch of one camera's pictures, at any pace, forwards or backwards."""
    stride = min(int(rng.choice([1, 1, 1, 1, 2, 3, 7])), len(paths) // length)
    first = int(rng.integers(len(paths) - stride * (length - 1)))
    chosen = list(paths[first::stride][:length])[:: rng.choice([1, 1, -1])]
    bleed, centre = rng.choice([0, 0, 0.05, 0.2]), (rng.random(), rng.random())
    return _disguised([_load(path, bleed, centre) for path in chosen], rng)


def from_still(path: Path, length: int, rng: np.random.Generator) -> list[np.ndarray]:
    """A picture under wind, growth, a shaking mount and passing sun."""
    return _disguised(list(_weathered(_load(path, 0, (0.5, 0.5)), length, rng)), rng)


def _load(path: Path, bleed: float, centre: tuple[float, float]) -> np.ndarray:
    with Image.open(path) as image:
        fitted = ImageOps.fit(
            image.convert("RGB"), (SIDE, SIDE), Image.Resampling.LANCZOS, bleed, centre
        )
    return np.asarray(fitted, np.float32)


def _disguised(pictures: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """All turned and tinted alike, so that a few cameras stand for many."""
    tint = (
        np.eye(3) * rng.uniform(0.7, 1.1) + rng.normal(0, 0.07, (3, 3))
        if rng.random() < 0.6
        else np.eye(3)
    )
    order = rng.permutation(3) if rng.random() < 0.2 else np.arange(3)
    turns, mirror = int(rng.integers(4)), rng.choice([1, -1])
    return [
        np.rint(np.rot90(picture, turns)[::mirror] @ tint[order].T).clip(0, 255).astype(np.uint8)
        for picture in pictures
    ]


def _field(cells: int, rng: np.random.Generator) -> np.ndarray:
    noise = Image.fromarray(rng.standard_normal((cells, cells), np.float32))
    return np.asarray(noise.resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def _weathered(picture: np.ndarray, length: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    wind, growth, shake, sun = rng.random(4) ** 2 * (1.5, 1.5, 1.5, 0.6)
    loose = (_field(6, rng) + rng.normal(0.5, 0.5)).clip(0, 1)
    drift = np.stack([_field(10, rng), _field(10, rng)])
    grain = int(rng.choice([8, 20, 50]))
    shade, green = _field(grain, rng), ndimage.gaussian_filter(picture[..., 1], 1)
    relief = np.stack(np.gradient(green)) / (green + 30) * 4
    for time in range(length):
        gust = np.stack([_field(16, rng), _field(16, rng)])
        places = np.indices((SIDE, SIDE)) + loose * (wind * gust + growth * time * drift)
        places += rng.normal(0, shake, (2, 1, 1))
        shade = 0.9 * shade + 0.44 * _field(grain, rng)
        facing = np.cos(time / 4) * relief[0] + np.sin(time / 4) * relief[1]
        light = np.exp(sun * rng.choice([0, 0.3, 1]) * np.tanh(2 * shade + 2 * facing))
        lit = picture * light[..., None] ** np.array([1.1, 1, 0.8]) * rng.normal(1, 0.02, 3)
        moved = [ndimage.map_coordinates(lit[..., c], places, mode="mirror") for c in range(3)]
        yield np.stack(moved, axis=-1) + rng.normal(0, 1, (SIDE, SIDE, 1))
