"""Forecasting one level's detail from the guesses' detail and from the levels already decoded.

A network sees where each guess fitted the coarser levels. It mixes the guesses to suit, adds
what the edges so far suggest, and says how likely each cell is to need measuring.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np

from node.changes import network
from node.changes.axes import Axes
from node.changes import axes as AX
from node.changes.network import ONE
from node.changes.planes import UNIT, blur, enlarge, pool
from node.changes.wavelet import Level

GUESSES = 3
GATE_OF_BAND = np.array([0, 1, 2, 3, 3, 3, 3, 3, 3])
"""Each direction of brightness has gates of its own, and all colour bands share theirs."""

_INPUT_LIMIT = 1023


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
        return np.rint(scaled, out=scaled).clip(-_INPUT_LIMIT, _INPUT_LIMIT, out=scaled)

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
    low: np.ndarray, guesses: Sequence[Level], coarser: np.ndarray, depth: int, setting: Setting
) -> Forecast:
    """`low` is this level's decoded low band, and `coarser` the classes of the level before."""
    shape = low.shape[1:]
    misses = np.concatenate([low - guesses[0].low, [low[0] - guess.low[0] for guess in guesses[1:]]])
    coarse = np.concatenate([low, misses])
    smooth = blur(coarse)
    # The picture's planes, the first guess's miss in them, and the others' misses in brightness.
    edges = setting.scaled(coarse - smooth)
    W = AX._W
    samples = [edges[None, :3] * W[0] // 2, edges[None, 3:6] * W[1] // 2, setting.scaled(guesses[0].detail * (W[2] / 2)).swapaxes(0, 1)]
    axes = Axes(np.concatenate(samples))
    bases = np.empty((GUESSES + 1, 9, *shape), np.float32)
    for place, guess in enumerate(guesses):
        detail = guess.detail - guesses[0].detail if place else guess.detail
        bases[place] = axes.turn(detail).reshape(9, *shape)
    inputs = stack(_inputs(low, misses, smooth, edges, axes, bases, coarser, depth, setting), shape)
    hidden = network.hidden("level", inputs)
    outputs = network.layer("level.out")(hidden)
    bases[-1] = setting.unscaled(outputs[:9])
    for base, gates in zip(bases, outputs[9:].reshape(GUESSES, -1, *shape), strict=False):
        bases[-1] += np.rint(base * (gates.clip(-2 * ONE, 2 * ONE) / ONE)[GATE_OF_BAND])
    hints = network.layer("level.hints")(np.rint(pool(hidden) / 4))
    return Forecast(inputs, axes, bases, hints.reshape(2, 9, *hints.shape[1:]))


def stack(parts: Sequence[np.ndarray | int], shape: tuple[int, ...]) -> np.ndarray:
    """Planes and constants as one network's inputs."""
    planes = [np.broadcast_to(part, (1, *shape)) if np.ndim(part) < 3 else part for part in parts]
    return np.concatenate(planes, dtype=np.int16, casting="unsafe")


def size_of(scaled: np.ndarray) -> np.ndarray:
    """The square root of a network input's size, on the same scale."""
    return np.rint(np.sqrt(np.abs(scaled) * ONE))


def class_inputs(classes: np.ndarray, factor: int, shape: tuple[int, ...]) -> np.ndarray:
    """Each direction of brightness, and all colour bands together."""
    planes = np.concatenate([classes[:3], classes[3:].sum(axis=0, keepdims=True)])
    return enlarge(size_of(planes.astype(np.float32) * ONE).astype(np.int16), factor, shape)


def _inputs(low, misses, smooth, edges, axes, bases, coarser, depth, setting):
    grey = UNIT << depth
    order = [0, 1, 2, 4, 5, 3, 6, 7]
    smooth = smooth[order]
    turned = axes.turn(edges[:6].reshape(2, 3, *low.shape[1:]).swapaxes(0, 1))
    edges = np.concatenate([turned[:, 0], turned[1:, 1], edges[[3, 6, 7]]]).clip(-1023, 1023)
    first, others = edges[5], edges[6:]
    leads = np.concatenate([(edges[0] - first)[None], first - others]).clip(-1023, 1023)
    fits = np.rint(blur(leads * first) / (blur(leads * leads) + ONE * ONE // 32) * ONE)
    ratios = np.rint(smooth[5:] / (np.abs(smooth[0] - smooth[5:]) + 32 * grey) * (4 * ONE))
    details = setting.scaled(np.concatenate([bases[0], bases[1, :3], bases[2, :3]]))
    return [
        edges,
        details[:3],
        size_of(details),
        size_of(edges[[0, 5, 6, 7]]),
        size_of(setting.scaled(misses[:1])),
        fits.clip(-2 * ONE, 2 * ONE),
        ratios.clip(-4 * ONE, 4 * ONE),
        np.rint(low / (4 * grey)),
        class_inputs(coarser, 4, low.shape[1:]),
        *(ONE * (depth == place) for place in (1, 2, 3)),
        ONE // 2 * max(depth - 4, 0),
        *setting.constants(),
    ]
