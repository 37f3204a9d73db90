"""From a prediction to a picture. Node and station both run this, so they cannot differ."""

import dataclasses

import numpy as np

from node.changes import blending, cells, planes, polish, wavelet
from node.changes.choices import Choices, LevelChoice
from node.changes.coder import Coder
from node.changes.colour_axes import turn
from node.changes.forecast import Setting, forecast
from node.changes.measuring import Selection
from node.changes.prediction import Prediction
from node.changes.reference import Reference

STEP_BITS = 6
STRENGTH_BITS = 2

_MAX_TOP = 1 << 20


@dataclasses.dataclass(frozen=True, eq=False)
class Decoded:
    """A frame's picture, and what a refiner may want to know of how it was made."""

    reference: Reference
    """The picture is `reference.picture`."""
    prediction: np.ndarray
    """uint8 [height, width, 3]: the references after light and motion, before any measurement."""
    classes: list[np.ndarray]
    """Bits a measurement, [9 bands, rows, columns] for each level. A cell of the first level
    covers 4×4 pixels, one of the next 8×8, and so on. Bands go by plane, then by direction."""
    step: float
    """In grey levels. A measurement of class k is about step · 2^(k − 1.5) in size."""
    rough: np.ndarray
    """uint8 [height, width, 3]: the picture as it was measured, before it was polished."""


def rebuild(coder: Coder, prediction: Prediction, counter: int, choices: Choices) -> Decoded:
    """Correct each level in turn, coarsest first, and polish. This uses up `prediction.guesses`."""
    setting = Setting(coder.fixed(choices.step_code, STEP_BITS), prediction.depth > 0)
    guesses = prediction.guesses
    low = _code_top(coder, guesses[-1][0].low, setting.step, choices)
    maps = [np.zeros((9, 1, 1), np.uint8)]
    while depth := len(guesses):
        low = low.clip(-planes.LIMIT << depth, planes.LIMIT << depth)
        detail, classes = _code_level(coder, low, guesses, maps[0], setting, counter, choices)
        maps.insert(0, classes)
        finer = guesses[-1][0].low if guesses else prediction.colours
        low = wavelet.synthesise(wavelet.Level(low, detail), finer.shape[1:])
    rough = planes.to_colours(low)
    del low, detail

    polished = polish.polish(rough, prediction.colours, prediction.usual, maps, setting)
    picture = planes.from_colours(rough)
    brightness, colour = (
        coder.fixed(s, STRENGTH_BITS) for s in choices.strengths(picture, polished)
    )
    picture += np.rint(
        polished.correction * polish.STRENGTHS[[brightness, colour, colour], None, None]
    )
    picture, guess, mean, rough = (
        colours.transpose(1, 2, 0)
        for colours in (planes.to_colours(picture), prediction.colours, prediction.mean, rough)
    )
    reference = Reference.following(picture, mean, prediction.depth)
    return Decoded(reference, guess, maps[:-1], setting.step / planes.UNIT, rough)


def _code_top(coder: Coder, guess: np.ndarray, step: int, choices: Choices) -> np.ndarray:
    """The last twelve coefficients are too few to rotate, and are sent as they are."""
    wanted = enumerate(choices.top(guess, step).ravel().tolist())
    steps = [coder.signed(f"top{min(at // 4, 1)}", value, _MAX_TOP) for at, value in wanted]
    return (guess + step * np.reshape(steps, guess.shape)).astype(np.float32)


def _code_level(
    coder: Coder,
    low: np.ndarray,
    guesses: list[list[wavelet.Level]],
    coarser: np.ndarray,
    setting: Setting,
    counter: int,
    choices: Choices,
) -> tuple[np.ndarray, np.ndarray]:
    """The detail and the classes of the last level in `guesses`, which it takes out."""
    depth = len(guesses)
    ahead = forecast(low, guesses.pop(), coarser, depth, setting)
    choice = choices.level(coder, depth, ahead, setting)
    blend, classes = blending.none(), np.zeros(ahead.hints.shape[1:], np.uint8)
    is_sent, choice = coder.flag(f"level{depth}", choice is not None), choice or LevelChoice()
    if is_sent:
        blend = blending.code(coder, choice.blend, depth)
        if coder.flag(f"measured{depth}", choice.classes is not None):
            classes = cells.code(coder, ahead.hints, choice.choose)
    detail = blending.apply(ahead.bases, blend)
    if classes.any():
        seed = 4096 * counter + 16 * depth
        detail += Selection(classes, setting.step).code(coder, choice.residual, seed)
    return turn(ahead.axes, detail.reshape(3, 3, *low.shape[1:]), -1), classes
