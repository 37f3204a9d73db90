"""Training pictures in memory: those held out, and varied batches of the rest."""

import dataclasses
import datetime
from functools import cached_property
from itertools import compress

import numpy as np
from PIL import Image

from basestation.pictures.quality import to_signed
from export.pictures.holding_out import held_by_order
from node.pictures import fit_picture
from node.sensing.dense import TILE, cut_tiles

MIN_PICTURES = 8

_SHARE_BY_COUNT = 0.6  # the rest of each batch is spread evenly, so small folders are seen too


@dataclasses.dataclass
class Collection:
    """Pictures by folder, each folder in order."""

    folders: list[list[Image.Image]]
    size: tuple[int, int] = (TILE, TILE)
    """What the nodes fit them to."""
    held_since: datetime.date | None = None
    held: list[int] | None = None
    """How many of each folder's last pictures are from that day on."""

    def __len__(self) -> int:
        return sum(map(len, self.folders))

    def held_counts(self) -> list[int]:
        return self.held or [held_by_order(len(folder)) for folder in self.folders]

    def split(self) -> tuple["Collection", "Collection"]:
        """Pictures to train on, and those to score on."""
        pairs = zip(self.folders, self.held_counts(), strict=True)
        cuts = [(folder, len(folder) - held) for folder, held in pairs]
        return (
            Collection([folder[:cut] for folder, cut in cuts if cut], self.size),
            Collection([folder[cut:] for folder, cut in cuts if folder[cut:]], self.size),
        )

    def fitted(self) -> np.ndarray:
        """Every picture as a node would fit it, uint8."""
        return np.stack([fit_picture(i, self.size) for folder in self.folders for i in folder])

    def time_lapses(self) -> list[list[Image.Image]]:
        return list(compress(self.folders, self._fixed))

    def choose(self, rng: np.random.Generator, count: int) -> list[Image.Image]:
        return [_one_of(self.folders[folder], rng) for folder in self._choose_folders(rng, count)]

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """[count, 64, 64, 3] in [-1, 1], cropped, turned and tinted at random."""
        return np.concatenate([vary([image], rng) for image in self.choose(rng, count)])

    def scenes(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """As `draw`, but a fixed camera's tiles are as its node sends them.

        A generator is at its best when it learns a site just as it is seen.
        """
        scenes = []
        for folder in self._choose_folders(rng, count):
            image = _one_of(self.folders[folder], rng)
            if self._fixed[folder]:
                scenes.append(to_signed(rng.choice(cut_tiles(fit_picture(image, self.size)))))
            else:
                scenes.append(vary([image], rng)[0])
        return np.stack(scenes)

    @cached_property
    def _fixed(self) -> list[bool]:
        return [is_time_lapse(folder) for folder in self.folders]

    def _choose_folders(self, rng: np.random.Generator, count: int) -> np.ndarray:
        sizes = np.array([len(folder) for folder in self.folders])
        shares = _SHARE_BY_COUNT * sizes / sizes.sum() + (1 - _SHARE_BY_COUNT) / len(sizes)
        return rng.choice(len(sizes), count, p=shares)


def _one_of(images: list[Image.Image], rng: np.random.Generator) -> Image.Image:
    return images[rng.integers(len(images))]


def vary(images: list[Image.Image], rng: np.random.Generator) -> np.ndarray:
    """One random crop, turn and tint, applied to each of `images`, which are of one size."""
    width, height = images[0].size
    side = np.exp(rng.uniform(*np.log(sorted([TILE, min(width, height)]))))
    side = min(side, width, height)
    left, top = rng.uniform(0, width - side), rng.uniform(0, height - side)
    box = left, top, left + side, top + side
    crops = np.array([i.resize((TILE, TILE), Image.Resampling.LANCZOS, box) for i in images])
    crops = np.rot90(crops[:, :: rng.choice([-1, 1])], int(rng.integers(4)), axes=(1, 2))
    if rng.random() < 0.4:
        crops = np.minimum(crops * np.exp(rng.normal(-0.1, 0.25) + rng.normal(0, 0.08, 3)), 255)
    return to_signed(crops)


def is_time_lapse(images: list[Image.Image]) -> bool:
    """Whether successive pictures are of one size and look alike."""
    if len(images) < MIN_PICTURES or len({image.size for image in images}) > 1:
        return False
    thumbnails = np.array([image.convert("L").resize((16, 16)) for image in images[:100]])
    edges = np.diff(thumbnails.astype(float)).reshape(len(thumbnails), -1)
    edges /= np.linalg.norm(edges, axis=1, keepdims=True) + 1e-9
    return bool(np.median((edges[1:] * edges[:-1]).sum(axis=1)) > 0.6)
