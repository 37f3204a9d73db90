"""Training pictures: reading them, holding some out, and drawing varied batches."""

import dataclasses
import itertools
import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from tqdm import tqdm

from basestation.pictures.quality import to_signed
from node.errors import SparsefieldError
from node.pictures import fit_picture, list_pictures, open_picture
from node.sensing.dense import TILE

log = logging.getLogger(__name__)

MIN_PICTURES = 8

_KEPT_SIDE = 256
_HELD_OUT_SHARE = 0.05
_HELD_OUT_IN_FOLDER = 40
_SHARE_BY_COUNT = 0.6  # the rest of each batch is spread evenly, so small folders are seen too


@dataclasses.dataclass
class Collection:
    """Pictures by folder, each folder in name order."""

    folders: list[list[Image.Image]]

    @classmethod
    def read(cls, paths: Iterable[Path]) -> "Collection":
        roots = list(paths)
        below = [found for root in roots for found in sorted(root.rglob("[!.]*/"))]
        files = list(dict.fromkeys(list_pictures(roots + below)))
        progress = tqdm(files, "reading", unit="picture", disable=None)
        folders = [
            [image for path in group if (image := _read(path))]
            for _, group in itertools.groupby(progress, key=lambda path: path.parent)
        ]
        if (found := sum(map(len, folders))) < MIN_PICTURES:
            raise SparsefieldError(
                f"{', '.join(map(str, roots))}: found {found} pictures, and training needs"
                f" {MIN_PICTURES} or more"
            )
        return cls([folder for folder in folders if folder])

    def __len__(self) -> int:
        return sum(map(len, self.folders))

    def split(self) -> tuple["Collection", "Collection"]:
        """Pictures to train on, and each folder's last ones to validate on."""
        kept, held = [], []
        for folder in self.folders:
            count = min(int(np.ceil(len(folder) * _HELD_OUT_SHARE)), _HELD_OUT_IN_FOLDER)
            kept.append(folder[:-count] or folder)
            held.append(folder[-count:])
        return Collection(kept), Collection(held)

    def fitted(self) -> np.ndarray:
        """Every picture as a node would fit it, uint8."""
        return np.stack([fit_picture(i, (TILE, TILE)) for folder in self.folders for i in folder])

    def time_lapses(self) -> list[list[Image.Image]]:
        """The folders whose successive pictures are of one size and look alike."""
        return [folder for folder in self.folders if _is_time_lapse(folder)]

    def draw(self, rng: np.random.Generator, count: int, varied: bool = True) -> np.ndarray:
        """[count, 64, 64, 3] in [-1, 1]; if `varied`, cropped, turned and tinted at random."""
        sizes = np.array([len(folder) for folder in self.folders])
        shares = _SHARE_BY_COUNT * sizes / sizes.sum() + (1 - _SHARE_BY_COUNT) / len(sizes)
        images = [
            self.folders[folder][rng.integers(sizes[folder])]
            for folder in rng.choice(len(sizes), count, p=shares)
        ]
        if varied:
            return np.concatenate([vary([image], rng) for image in images])
        return to_signed(np.stack([fit_picture(image, (TILE, TILE)) for image in images]))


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


def _is_time_lapse(images: list[Image.Image]) -> bool:
    if len(images) < MIN_PICTURES or len({image.size for image in images}) > 1:
        return False
    thumbnails = np.array([image.convert("L").resize((16, 16)) for image in images[:100]])
    edges = np.diff(thumbnails.astype(float)).reshape(len(thumbnails), -1)
    edges /= np.linalg.norm(edges, axis=1, keepdims=True) + 1e-9
    return bool(np.median((edges[1:] * edges[:-1]).sum(axis=1)) > 0.6)


def _read(path: Path) -> Image.Image | None:
    try:
        image = open_picture(path, at_least=2 * _KEPT_SIDE)
    except SparsefieldError as error:
        log.warning("%s; training goes on without it", error)
        return None
    if min(image.size) > _KEPT_SIDE:
        return ImageOps.cover(image, (_KEPT_SIDE, _KEPT_SIDE), Image.Resampling.LANCZOS)
    return image
