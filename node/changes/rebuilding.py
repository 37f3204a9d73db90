"""From a frame's stream to its picture. Node and station both run this, so they cannot differ."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from node.changes import cells, light, motion, planes, polish, wavelet
from node.changes.coder import Coder
from node.changes.forecast import GUESSES, Forecast, Setting, forecast
from node.changes.measuring import Selection
from node.changes.motion import SHADES, Motion, Move
from node.changes.reference import Reference

STEP_CODE_BITS = 6
BLEND_STEPS = 8
BLENDED_BANDS = (slice(0, 3), slice(3, 9))
BLENDED_DEPTH = 4
CLOSING_BITS = 4

_MAX_BLEND = 2 * BLEND_STEPS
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


class Choices:
    """What a node decides. These answers are the station's: its reader ignores them."""

    def light(self, source: np.ndarray) -> np.ndarray:
        return np.zeros(light.TERMS, int)

    def motion(self, sources: Sequence[np.ndarray], busy: dict[int, np.ndarray]) -> Motion:
        return Motion([Move(source, 0, 0) for source in range(len(sources))])

    def top(self, guess: np.ndarray, step: int) -> np.ndarray:
        return np.zeros(guess.shape, int)

    def level(
        self, coder: Coder, depth: int, ahead: Forecast, setting: Setting
    ) -> "LevelChoice | None":
        """None leaves the level as it is forecast."""
        return None

    def strengths(
        self, picture: np.ndarray, correction: np.ndarray, seen: np.ndarray
    ) -> tuple[int, int]:
        return 0, 0


@dataclasses.dataclass(frozen=True)
class LevelChoice:
    blend: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros((2, GUESSES + 1), int))
    classes: np.ndarray | None = None
    residual: np.ndarray | None = None

    def choose(self, bands: slice, places: np.ndarray, odds: np.ndarray) -> np.ndarray:
        return odds if self.classes is None else self.classes.reshape(9, -1)[bands, places]


@dataclasses.dataclass(frozen=True)
class Prediction:
    """Three guesses at the picture: what motion made, the running mean, and an older picture."""

    guesses: list[list[wavelet.Level]]
    planes: np.ndarray
    """The first guess."""
    mean_brightness: np.ndarray
    mean: np.ndarray
    """The running mean in its own light, shifted to this frame."""
    depth: int


def code_step(coder: Coder, step_code: int, has_references: bool) -> Setting:
    return Setting(coder.fixed(step_code, STEP_CODE_BITS), has_references)


def predict(
    coder: Coder,
    size: tuple[int, int],
    references: Sequence[Reference],
    choices: Choices,
    step_code: int = 0,
) -> Prediction:
    if not references:
        grey = np.full((3, size[1], size[0]), 128, np.uint8)
        flat = planes.from_colours(grey)
        return Prediction([wavelet.decompose(flat)] * GUESSES, flat, flat[0], grey, 0)
    newest = references[0]
    pictures = [newest.picture, newest.mean, *(older.picture for older in references[1:])]
    sources: list[np.ndarray] = []
    for picture in pictures:
        colours = np.ascontiguousarray(picture.transpose(2, 0, 1))
        wanted = light.mean_colour(sources[0]) if sources else None
        sources.append(
            light.apply(colours, light.code(coder, choices.light(colours), not sources), wanted)
        )
    sources.append(_softened(sources[0]))
    busy = motion.busyness(sources)
    moves = motion.code(coder, choices.motion(sources, busy), busy)
    sources = [motion.framed(source) for source in sources]
    first = planes.from_colours(motion.render(sources, moves), SHADES)
    mean, older = (
        planes.from_colours(motion.moved(sources[place], moves.shifts[place]), SHADES)
        for place in (1, 2 if len(references) > 1 else 0)
    )
    own_light = newest.mean.transpose(2, 0, 1)
    if any(moves.shifts[1][1:]):
        own_light = (
            np.rint(motion.moved(motion.framed(own_light), moves.shifts[1]) / SHADES)
            .clip(0, 255)
            .astype(np.uint8)
        )
    guesses = [wavelet.decompose(guess) for guess in (first, mean, older)]
    return Prediction(guesses, first, mean[0].copy(), own_light, newest.depth)


def _softened(colours: np.ndarray) -> np.ndarray:
    small = planes.blur(np.rint(planes.pool(planes.pool(colours.astype(np.float32))) / 16))
    half = planes.blur(planes.enlarge(small, 2, (2 * small.shape[1], 2 * small.shape[2])))
    return planes.enlarge(half.astype(np.uint8), 2, colours.shape[1:])


def correct(
    coder: Coder, prediction: Prediction, counter: int, choices: Choices, step_code: int = 0
) -> Decoded:
    """Bring the prediction to the picture, from the coarsest level to the finest."""
    setting = code_step(coder, step_code, prediction.depth > 0)
    first = prediction.guesses[0]
    low = _code_top(coder, first[-1].low, setting.step, choices)
    maps = [np.zeros((9, 1, 1), np.intp)]
    for depth in range(len(first), 0, -1):
        limit = planes.LIMIT << depth
        low = low.clip(-limit, limit)
        ahead = forecast(
            low, [guess[depth - 1] for guess in prediction.guesses], maps[0], depth, setting
        )
        choice = choices.level(coder, depth, ahead, setting)
        detail, classes = _code_level(coder, ahead, choice, depth, setting.step, counter)
        detail = ahead.axes.turn(detail.reshape(3, 3, *low.shape[1:]), -1)
        del ahead, choice
        maps.insert(0, classes)
        finer = first[depth - 2].low if depth > 1 else prediction.planes
        low = wavelet.synthesise(
            wavelet.Level(low, detail), finer.shape[1:]
        )

    measured = planes.to_colours(low)
    rough = planes.from_colours(measured)
    seen = polish.inputs(rough, prediction.planes, prediction.mean_brightness, maps, setting)
    correction = polish.correction(seen, rough.shape[1:], setting)
    brightness, colour = (
        coder.fixed(strength, 2) for strength in choices.strengths(rough, correction, seen)
    )
    rough += np.rint(correction * polish.STRENGTHS[[brightness, colour, colour], None, None])
    picture, guess, mean = (
        colours.transpose(1, 2, 0)
        for colours in (
            planes.to_colours(rough),
            planes.to_colours(prediction.planes),
            prediction.mean,
        )
    )
    reference = Reference.following(picture, mean, prediction.depth)
    return Decoded(
        reference, guess, maps[:-1], setting.step / planes.UNIT, measured.transpose(1, 2, 0)
    )


def _code_top(coder: Coder, guess: np.ndarray, step: int, choices: Choices) -> np.ndarray:
    """The last twelve coefficients are too few to rotate, and are sent as they are."""
    wanted = choices.top(guess, step).ravel().tolist()
    steps = [
        coder.signed(f"top{min(at // 4, 1)}", value, _MAX_TOP) for at, value in enumerate(wanted)
    ]
    return (guess + step * np.reshape(steps, guess.shape)).astype(np.float32)


def _code_level(
    coder: Coder, ahead: Forecast, choice: LevelChoice | None, depth: int, step: int, counter: int
) -> tuple[np.ndarray, np.ndarray]:
    classes = np.zeros(ahead.hints.shape[1:], np.intp)
    if not coder.flag(f"level{depth}", choice is not None):
        return blended(ahead, LevelChoice().blend), classes
    choice = choice or LevelChoice()
    detail = blended(ahead, code_blend(coder, choice.blend, depth))
    if coder.flag(f"measured{depth}", choice.classes is not None):
        classes = cells.code(coder, ahead.hints, choice.choose)
    if classes.any():
        seed = 4096 * counter + 16 * depth
        detail += Selection(classes, step).code(coder, choice.residual, seed)
    return detail, classes


def code_blend(coder: Coder, blend: np.ndarray, depth: int) -> np.ndarray:
    """How much more of each of the forecast's bases to take, for brightness and for colour."""
    result = np.zeros_like(blend)
    for part, weights in enumerate(blend.tolist() if depth <= BLENDED_DEPTH else []):
        if coder.flag(f"blended{part}", any(weights)):
            result[part] = [
                coder.signed(f"blend{at}", w, _MAX_BLEND) for at, w in enumerate(weights)
            ]
    return result


def blended(ahead: Forecast, blend: np.ndarray) -> np.ndarray:
    detail = ahead.bases[0] + ahead.bases[-1]
    for bands, weights in zip(BLENDED_BANDS, blend.tolist(), strict=True):
        for base, weight, unit in zip(ahead.bases, weights, BLEND_UNITS, strict=True):
            if weight:
                detail[bands] += np.rint(base[bands] * (weight * unit))
    return detail


BLEND_UNITS = (1 / 16, 1 / 8, 1 / 8, 1 / 4)
