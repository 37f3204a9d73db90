"""Short runs of one camera's pictures to train on: cut from time-lapses, or made up from stills."""

import numpy as np
from PIL import Image
from scipy import ndimage

from export.pictures.collection import Collection, is_time_lapse
from node.sensing.dense import TILE

_SIDES = (72, 192, 192)
_REAL_SHARE = 0.4
_STRIDES = (1, 1, 1, 2, 3, 6)


class Sequences:
    def __init__(self, pictures: Collection) -> None:
        self._time_lapses = pictures.time_lapses()
        stills = [folder for folder in pictures.folders if not is_time_lapse(folder)]
        self._stills = Collection(stills or pictures.folders)

    def draw(self, rng: np.random.Generator, length: int) -> np.ndarray:
        """Up to `length` pictures of one view, uint8 [frames, side, side, 3]."""
        if self._time_lapses and rng.random() < _REAL_SHARE:
            weights = np.sqrt([len(each) for each in self._time_lapses])
            images = self._time_lapses[rng.choice(len(weights), p=weights / weights.sum())]
            stride = rng.choice(_STRIDES)
            first = rng.integers(max(1, len(images) - stride * (length - 1)))
            run = _view(images[first::stride][:length][:: rng.choice([1, 1, -1])], rng)
        else:
            (still,) = _view(self._stills.choose(rng, 1), rng)
            run = _brought_to_life(still, length, rng)
        return _recoloured(run, rng).round().clip(0, 255).astype(np.uint8)


def _view(images: list[Image.Image], rng: np.random.Generator) -> np.ndarray:
    """The same square of each, at a random scale and turn."""
    width, height = images[0].size
    most = min(width, height)
    side = int(np.clip(most, TILE, rng.choice(_SIDES)))
    seen = rng.uniform(min(side, most), most)
    left, top = rng.uniform(0, width - seen), rng.uniform(0, height - seen)
    box = left, top, left + seen, top + seen
    run = np.array([i.resize((side, side), Image.Resampling.LANCZOS, box) for i in images], "f4")
    return np.rot90(run[:, :: rng.choice([-1, 1])], int(rng.integers(4)), axes=(1, 2))


def _recoloured(run: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As another camera would show it, so that the network learns no camera's colours."""
    if rng.random() < 0.25:
        run = run[..., rng.permutation(3)]
    grey = run.mean(axis=-1, keepdims=True)
    saturation = np.exp(rng.normal(0.1, 0.3)) * (rng.random() > 0.03)
    gains = np.exp(rng.normal(-0.1, 0.2) + rng.normal(0, 0.1, 3))
    return (grey + np.float32(saturation) * (run - grey)) * gains.astype(np.float32)


def _brought_to_life(still: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """Leaves sway and grow, the camera shakes, the light and shadows shift, and there is noise."""
    side = len(still)

    def field(grain: float, count: int = 1) -> np.ndarray:
        """[count, side, side] of about unit size, smooth over `grain` pixels."""
        coarse = rng.standard_normal((count, *[int(side / grain) + 2] * 2), np.float32)
        return np.array([Image.fromarray(each).resize((side, side)) for each in coarse])

    def amount(most: float) -> float:
        return most * rng.random() ** 2

    green = ndimage.gaussian_filter(still @ [-1, 2, -1], 1.5)
    leaves = (green - np.quantile(green, rng.uniform(0.2, 0.8))) / (0.2 * green.std() + 1)
    leaves = leaves.clip(0, 1)
    sway, growth, shake, shade, sun = map(amount, (2.5, 1.2, 0.7, 0.25, 0.6))
    grain, noise = rng.uniform(8, 40), amount(4)
    # Twice the size, so that moving it by part of a pixel does not blur it.
    fine = Image.fromarray(still.astype(np.uint8)).resize((2 * side,) * 2, Image.Resampling.LANCZOS)
    planes, grown = np.moveaxis(np.asarray(fine, np.float32), -1, 0), np.zeros((2, side, side))
    frames = []
    for _ in range(length):
        grown += growth * field(grain, 2)
        moved = leaves * (grown + sway * field(grain, 2)) + rng.normal(0, shake, (2, 1, 1))
        places = 2 * (np.indices((side, side)) + moved) + 0.5
        frame = np.stack(
            [ndimage.map_coordinates(p, places, order=1, mode="mirror") for p in planes]
        )
        shadows = sun * rng.random() * np.tanh(5 * (field(48) + 0.5 * field(9))) / 2
        light = np.exp(shade * field(64) + shadows + rng.normal(0, shade / 5, (3, 1, 1)))
        frames.append(light * frame + noise * rng.standard_normal((side, side)))
    return np.moveaxis(np.array(frames, np.float32), 1, -1)
