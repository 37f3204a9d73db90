"""Forecasting one level's detail from the guesses' detail and from the levels already decoded.

A network sees where each guess fitted the coarser levels. It mixes the guesses to suit, adds
what the edges so far suggest, and says how likely each cell is to need measuring.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from node.changes import colour_axes, network, planes
from node.changes.colour_axes import turn
from node.changes.network import ONE
from node.changes.planes import UNIT, blur, enlarge, pool
from node.changes.strips import in_strips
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
    axes: np.ndarray
    """The colour axes that the level is measured on."""
    bases: np.ndarray
    """[4, 9 bands, height, width]: the first guess, the others less it, the network's change.
    They have the type of the guesses' detail."""
    hints: np.ndarray
    """[2 turns, 9 bands, rows, columns]: the odds of each cell, its neighbours apart."""
    inputs: np.ndarray
    """What the network saw last, for fitting it."""


def forecast(
    low: np.ndarray, guesses: Sequence[Level], coarser: np.ndarray, depth: int, setting: Setting
) -> Forecast:
    """`low` is this level's decoded low band, and `coarser` the classes of the level before."""
    # The finest level is three quarters of the work and the least of the gain.
    name, inputs = "coarse" if depth > 1 else "fine", np.empty(0)

    def work(low: np.ndarray, classes: np.ndarray, *guessed: np.ndarray) -> list[np.ndarray]:
        nonlocal inputs
        shape = low.shape[1:]
        first, *others = (detail.astype(np.float32, copy=False) for detail in guessed[GUESSES:])
        low_inputs, axes = _low_inputs(low, guessed[:GUESSES], first, depth, setting)
        bases = np.zeros((GUESSES + 1, 9, *shape), np.float32)
        for place, detail in enumerate([first, *(other - first for other in others)]):
            bases[place] = turn(axes, detail).reshape(9, *shape)
        inputs = stack(_inputs(low_inputs, bases, classes, depth, setting), shape)
        del low_inputs, first, others, detail
        bases = bases.astype(guessed[-1].dtype, copy=False)
        hidden = network.hidden(name, inputs)
        outputs = network.layer(f"{name}.out")(hidden)
        change, limit = setting.unscaled(outputs[:9]), 2 * planes.LIMIT << depth
        for base, gates in zip(bases, outputs[9:].reshape(GUESSES, -1, *shape), strict=False):
            change += np.rint(base * (gates.clip(-2 * ONE, 2 * ONE) / ONE)[GATE_OF_BAND])
        bases[-1] = change.clip(-limit, limit)
        hints = network.layer(f"{name}.hints")(np.rint(pool(hidden) / 4))
        return [axes, bases, hints.reshape(2, 9, *hints.shape[1:])]

    arrays = [low, class_inputs(coarser, 4, low.shape[1:])]
    arrays += [guess.low for guess in guesses] + [guess.detail for guess in guesses]
    axes, bases, hints = in_strips(work, arrays, network.reach(name))
    return Forecast(axes, bases, hints, inputs)


def stack(parts: Iterable[np.ndarray | int], shape: tuple[int, ...]) -> np.ndarray:
    """Planes and constants as one network's inputs."""
    return np.concatenate(
        [
            np.full((1, *shape), part, np.int16)
            if isinstance(part, int)
            else part.astype(np.int16, copy=False)
            for part in parts
        ]
    )


def size_of(scaled: np.ndarray) -> np.ndarray:
    """The square root of a network input's size, on the same scale."""
    return np.rint(np.sqrt(np.abs(scaled) * ONE))


def class_inputs(classes: np.ndarray, factor: int, shape: tuple[int, ...]) -> np.ndarray:
    """Each direction of brightness, and all colour bands together."""
    parts = np.concatenate([classes[:3], classes[3:].sum(axis=0, keepdims=True)])
    return enlarge(size_of(parts.astype(np.float32) * ONE).astype(np.int16), factor, shape)


def _low_inputs(
    low: np.ndarray, lows: Sequence[np.ndarray], detail: np.ndarray, depth: int, setting: Setting
) -> tuple[np.ndarray, np.ndarray]:
    """What the low band tells, and the colour axes that it and the first guess suggest."""
    grey = UNIT << depth
    # The picture's planes, the first guess's miss in them, and the others' misses in brightness.
    coarse = np.concatenate([low, low - lows[0], [low[0] - other[0] for other in lows[1:]]])
    smooth = blur(coarse)
    edges = setting.scaled(coarse - smooth)
    guessed = setting.scaled(detail / 2).swapaxes(0, 1)
    axes = colour_axes.fit(np.concatenate([[np.floor(edges[:3] / 2), 2 * edges[3:6]], guessed]))
    own, missed = (
        turn(axes, edges[at : at + 3, None])[:, 0].clip(-_LIMIT, _LIMIT) for at in (0, 3)
    )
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
    low_inputs: np.ndarray, bases: np.ndarray, classes: np.ndarray, depth: int, setting: Setting
) -> Iterator[np.ndarray | int]:
    yield low_inputs[:8]
    yield setting.scaled(bases[0, :3])
    for bands in bases[0], bases[1, :3], bases[2, :3]:
        yield size_of(setting.scaled(bands))
    yield low_inputs[8:]
    yield classes
    yield from (ONE * (depth == place) for place in (1, 2, 3))
    yield ONE // 2 * max(depth - 4, 0)
    yield from setting.constants()


def _fits(edges: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """How much more of each base would have mended the first guess's miss in the low band."""
    leads = np.concatenate([[edges - misses[0]], misses[0] - misses[1:]]).clip(-_LIMIT, _LIMIT)
    fits = blur(leads * misses[0]) / (blur(leads * leads) + ONE * ONE // 32)
    return np.rint(fits * ONE).clip(-2 * ONE, 2 * ONE)
