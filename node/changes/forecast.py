"""Forecasting one level's detail from the guesses' detail and from the levels already decoded.

A network sees where each guess fitted the coarser levels. It mixes the guesses to suit, adds
what the edges so far suggest, and says how likely each cell is to need measuring.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from node.changes import network
from node.changes.axes import Axes
from node.changes.network import ONE
from node.changes.planes import UNIT, blur, enlarge, pool
from node.changes.wavelet import Level

GUESSES = 3
GATE_OF_BAND = np.array([0, 1, 2, 3, 3, 3, 3, 3, 3])
"""Each direction of brightness has gates of its own, and all colour bands share theirs."""

_LIMIT = 1023


@dataclasses.dataclass(frozen=True)
class Setting:
    """What a network is told of the frame as a whole."""

    step_code: int
    """The step in quarters of an octave."""
    has_references: bool

    @property
    def step(self) -> int:
        """How coarsely the frame is measured, in the units of planes."""
        return (16, 19, 23, 27)[self.step_code % 4] << self.step_code // 4 >> 2

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """As a network's input, with ONE for a step."""
        scaled = values * (np.float32(ONE) / np.float32(self.step))
        return np.rint(scaled, out=scaled).clip(-_LIMIT, _LIMIT, out=scaled)

    def unscaled(self, outputs: np.ndarray) -> np.ndarray:
        return np.rint(outputs * np.float32(self.step / ONE))

    def constants(self) -> list[int]:
        return [8 * (min(max(self.step_code, 14), 40) - 28), ONE * (not self.has_references)]


@dataclasses.dataclass(frozen=True)
class Forecast:
    inputs: np.ndarray
    """What the network saw."""
    axes: Axes
    """The colour axes that the level is measured on."""
    bases: np.ndarray
    """[4, 9 bands, height, width]: the first guess, the others less it, the network's change."""
    hints: np.ndarray
    """[2 turns, 9 bands, rows, columns]: each cell's odds, until its neighbours are known."""


def forecast(
    low: np.ndarray, guesses: list[Level], coarser: np.ndarray, depth: int, setting: Setting
) -> Forecast:
    """`low` is this level's decoded low band, and `coarser` the classes of the level before.

    `guesses` is emptied, as a large picture leaves no memory to spare.
    """
    shape = low.shape[1:]
    low_inputs, axes = _low_inputs(low, guesses, depth, setting)
    bases = np.empty((GUESSES + 1, 9, *shape), np.float32)
    first = guesses.pop(0).detail
    bases[0] = axes.turn(first).reshape(9, *shape)
    for place in range(1, GUESSES):
        bases[place] = axes.turn(guesses.pop(0).detail - first).reshape(9, *shape)
    del first
    inputs = stack(_inputs(low_inputs, bases, coarser, depth, setting), shape)
    del low_inputs
    hidden = network.hidden("level", inputs)
    hints = network.layer("level.hints")(np.rint(pool(hidden) / 4))
    outputs = network.layer("level.out")(hidden)
    del hidden
    bases[-1] = setting.unscaled(outputs[:9])
    for base, gates in zip(bases, outputs[9:].reshape(GUESSES, -1, *shape), strict=False):
        bases[-1] += np.rint(base * (gates.clip(-2 * ONE, 2 * ONE) / ONE)[GATE_OF_BAND])
    return Forecast(inputs, axes, bases, hints.reshape(2, 9, *hints.shape[1:]))


def stack(parts: Iterable[np.ndarray | int], shape: tuple[int, ...]) -> np.ndarray:
    """Planes and constants as one network's inputs."""
    return np.concatenate(
        [
            np.full((1, *shape), part, np.int16) if isinstance(part, int) else part.astype(np.int16, copy=False)
            for part in parts
        ]
    )


def size_of(scaled: np.ndarray) -> np.ndarray:
    """The square root of a network input's size, on the same scale."""
    return np.rint(np.sqrt(np.abs(scaled) * ONE))


def class_inputs(classes: np.ndarray, factor: int, shape: tuple[int, ...]) -> np.ndarray:
    """Each direction of brightness, and all colour bands together."""
    planes = np.concatenate([classes[:3], classes[3:].sum(axis=0, keepdims=True)])
    return enlarge(size_of(planes.astype(np.float32) * ONE).astype(np.int16), factor, shape)


def _low_inputs(
    low: np.ndarray, guesses: Sequence[Level], depth: int, setting: Setting
) -> tuple[np.ndarray, Axes]:
    """What the low band tells, and the colour axes that it and the first guess suggest."""
    grey = UNIT << depth
    # The picture's planes, the first guess's miss in them, and the others' misses in brightness.
    coarse = np.concatenate([low, low - guesses[0].low, [low[0] - g.low[0] for g in guesses[1:]]])
    smooth = blur(coarse)
    edges = setting.scaled(coarse - smooth)
    guessed = setting.scaled(guesses[0].detail / 2).swapaxes(0, 1)
    axes = Axes(np.concatenate([[np.floor(edges[:3] / 2), 2 * edges[3:6]], guessed]))
    own, missed = (axes.turn(edges[at : at + 3, None])[:, 0].clip(-_LIMIT, _LIMIT) for at in (0, 3))
    misses, offsets = edges[[3, 6, 7]], smooth[[3, 6, 7]]
    brighter = np.rint(offsets / (np.abs(smooth[0] - offsets) + 32 * grey) * (4 * ONE))
    parts = [
        *(own, missed[1:], missed[:1], misses[1:]),
        *map(size_of, (own[:1], missed[:1], misses[1:], setting.scaled(coarse[3:4]))),
        _fits(edges[0], misses),
        brighter.clip(-4 * ONE, 4 * ONE),
        np.rint(low / (4 * grey)),
    ]
    return stack(parts, low.shape[1:]), axes


def _inputs(
    low_inputs: np.ndarray, bases: np.ndarray, coarser: np.ndarray, depth: int, setting: Setting
) -> Iterator[np.ndarray | int]:
    yield low_inputs[:8]
    yield setting.scaled(bases[0, :3])
    for bands in bases[0], bases[1, :3], bases[2, :3]:
        yield size_of(setting.scaled(bands))
    yield low_inputs[8:]
    yield class_inputs(coarser, 4, bases.shape[2:])
    yield from (ONE * (depth == place) for place in (1, 2, 3))
    yield ONE // 2 * max(depth - 4, 0)
    yield from setting.constants()


def _fits(edges: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """How much more of each base would have mended the first guess's miss in the low band."""
    leads = np.concatenate([[edges - misses[0]], misses[0] - misses[1:]]).clip(-_LIMIT, _LIMIT)
    fits = blur(leads * misses[0]) / (blur(leads * leads) + ONE * ONE // 32)
    return np.rint(fits * ONE).clip(-2 * ONE, 2 * ONE)
