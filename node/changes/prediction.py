"""What a frame's references suggest, once they are relit and moved."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from node.changes import light, motion, planes, wavelet
from node.changes.choices import Choices
from node.changes.coder import Coder
from node.changes.motion import SHADES
from node.changes.reference import Reference


@dataclasses.dataclass(frozen=True)
class Prediction:
    guesses: list[list[wavelet.Level]]
    """For each level, finest first: what motion made, the running mean, and another picture."""
    colours: np.ndarray
    """The first guess, as uint8 [3, height, width]."""
    usual: np.ndarray
    """The brightness of the second."""
    mean: np.ndarray
    """The running mean, shifted but not relit: the next one is made from it."""
    depth: int
    """How many pictures the mean holds."""


def predict(
    coder: Coder, size: tuple[int, int], references: Sequence[Reference], choices: Choices
) -> Prediction:
    """`references` come nearest first. With none, every guess is grey."""
    if not references:
        grey = np.full((3, size[1], size[0]), 128, np.uint8)
        flat = planes.from_colours(grey)
        return Prediction(
            [[level] * 3 for level in wavelet.decompose(flat)], grey, flat[0], grey, 0
        )
    sources = _sources(coder, references, choices)
    busy = motion.busyness(sources)
    moves = motion.code(coder, choices.motion(sources, busy), busy)
    sources = [motion.framed(source) for source in sources]

    def shifted(place: int) -> np.ndarray:
        return planes.from_colours(motion.moved(sources[place], moves.shifts[place]), SHADES)

    guess = motion.render(sources, moves)
    colours, guess = _rounded(guess), planes.from_colours(guess, SHADES)
    first = wavelet.decompose(guess)
    del guess
    guess = shifted(1)
    usual, second = guess[0].astype(np.int16), wavelet.decompose(guess)
    del guess
    third = wavelet.decompose(shifted(2 if len(references) > 1 else 0))
    mean = references[0].mean.transpose(2, 0, 1)
    if any(moves.shifts[1][1:]):
        mean = _rounded(motion.moved(motion.framed(mean), moves.shifts[1]))
    guesses = list(map(list, zip(first, second, third, strict=True)))
    return Prediction(guesses, colours, usual, mean, references[0].depth)


def _sources(coder: Coder, references: Sequence[Reference], choices: Choices) -> list[np.ndarray]:
    """The nearest picture, its mean and the other pictures, relit; then the first, softened."""
    nearest, *others = references
    sources: list[np.ndarray] = []
    for picture in nearest.picture, nearest.mean, *(other.picture for other in others):
        colours = np.ascontiguousarray(picture.transpose(2, 0, 1))
        terms = light.code(coder, choices.light(colours), first=not sources)
        sources.append(light.apply(colours, terms, sources[0] if sources else None))
    small = planes.blur(np.rint(planes.pool(planes.pool(sources[0].astype(np.float32))) / 16))
    half = planes.blur(planes.enlarge(small, 2, (2 * small.shape[1], 2 * small.shape[2])))
    return [*sources, planes.enlarge(half.astype(np.uint8), 2, sources[0].shape[1:])]


def _rounded(shades: np.ndarray) -> np.ndarray:
    levels = shades / SHADES
    return np.rint(levels, out=levels).clip(0, 255, out=levels).astype(np.uint8)
