"""What the change refiner trains on: real change frames, decoded as the station decodes them."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from basestation.pictures.change_inputs import CELL, LEVELS, SIDE_STEP, refiner_inputs
from export.pictures.collection import Collection
from export.pictures.sequences import Sequences
from node import changes

_BATCH = 12
_PATCH = 64
_POOL = 1000
_BATCHES_A_FRAME = 4  # making a frame costs about as much as learning from two batches
_RUN = 6
_BITS_A_PIXEL = (0.018, 1.2)  # 150 to 10,000 bytes at 256×256
_FEWEST_BYTES = 40
_PACKET = 2000
_SETTLED_SHARE = 0.7
_UNPOLISHED_SHARE = 0.3  # these leave more to mend, so they teach faster
_TRANSPOSED_MAP = np.arange(4 * LEVELS).reshape(-1, 4)[:, [1, 0, 2, 3]].ravel()
_RED_FOR_BLUE = np.arange(15).reshape(-1, 3)[:, ::-1].ravel()

Batch = tuple[dict[str, np.ndarray], np.ndarray]


class Example(NamedTuple):
    inputs: dict[str, np.ndarray]
    original: np.ndarray


class ChangeBatches:
    def __init__(self, pictures: Collection) -> None:
        self._sequences = Sequences(pictures)
        self._pool: deque[Example] = deque(maxlen=_POOL)

    def __call__(self, rng: np.random.Generator) -> Batch:
        if len(self._pool) < _POOL // 20 or rng.random() < 1 / (_BATCHES_A_FRAME * _RUN):
            self._pool.extend(examples(self._sequences.draw(rng, _RUN), rng))
        return batch_from(self._pool, rng)


def examples(run: np.ndarray, rng: np.random.Generator) -> Iterator[Example]:
    """One camera's pictures, sent at one budget.

    Most runs start with a larger frame, which stands for all that a camera has sent before.
    """
    budget = np.exp(rng.uniform(*np.log(_BITS_A_PIXEL))) * run[0, ..., 0].size / 8
    head_start = np.exp(rng.uniform(0.5, 2.2)) if rng.random() < _SETTLED_SHARE else 1
    references: dict[int, changes.Reference] = {}
    for frame, picture in enumerate(run):
        allowed = max(_FEWEST_BYTES, int(budget * (1 if frame else head_start)))
        count = -(-allowed // _PACKET)
        packets, _ = changes.encode(picture, frame, references, count, allowed // count)
        decoded = changes.decode(packets, frame, references)
        references[frame] = decoded.reference
        if frame or head_start == 1:
            error = np.sqrt(np.mean((picture - decoded.reference.picture.astype(np.float32)) ** 2))
            yield Example(refiner_inputs(decoded, error), picture)


def batch_from(pool: Sequence[Example], rng: np.random.Generator) -> Batch:
    drawn = [pool[place] for place in rng.integers(len(pool), size=_BATCH)]
    side = min(_PATCH, *((len(each.original) - 1) // SIDE_STEP * SIDE_STEP for each in drawn))
    patches = zip(*(_patch(example, side, rng) for example in drawn), strict=True)
    pictures, classes = (np.array(each, np.float32) for each in patches)
    facts = np.array([example.inputs["facts"] for example in drawn])
    # A dimmer exposure scales the error and the step with it.
    exposure = rng.uniform(0.6, 1, (_BATCH, 1)).astype(np.float32) ** rng.integers(2)
    facts[:, :2] *= exposure
    pictures *= exposure[..., None, None]
    errors = np.maximum(facts[:, 0, None, None, None], 1)
    inputs = {"pictures": pictures[..., :-3], "map": classes, "facts": facts}
    return inputs, (pictures[..., -3:] - pictures[..., :3]) / errors


def _patch(example: Example, side: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The pictures with the original last, and the map, changed in ways that the codec ignores."""
    corner = SIDE_STEP * rng.integers((len(example.original) - 1 - side) // SIDE_STEP + 1, size=2)
    pixels, cells = [], []
    for start, way in zip(corner, rng.choice([1, -1], 2), strict=True):
        # A mirror image starts one pixel on, so that the wavelet's samples stay on even places.
        pixels.append(slice(start, start + side) if way > 0 else slice(start + side, start, -1))
        cells.append(np.arange(start // CELL, (start + side) // CELL)[::way])
    sources = example.inputs["pictures"], example.original
    pictures = np.concatenate([source[*pixels] for source in sources], axis=-1)
    classes = example.inputs["map"][np.ix_(*cells)]
    if rng.random() < _UNPOLISHED_SHARE:
        pictures[..., :3] = pictures[..., 9:12]
    if rng.random() < 0.25:
        pictures = pictures[..., _RED_FOR_BLUE]
    if rng.random() < 0.5:
        return pictures.swapaxes(0, 1), classes[..., _TRANSPOSED_MAP].swapaxes(0, 1)
    return pictures, classes
