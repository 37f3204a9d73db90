"""The node's decisions: each goes for the least squared error plus price × bits."""

import math
from collections.abc import Sequence

import numpy as np

from node.changes import (
    blending,
    budget,
    cells,
    light,
    persistence,
    planes,
    polish,
    tables,
    wavelet,
)
from node.changes.choices import Choices, LevelChoice
from node.changes.coder import Coder, Writer
from node.changes.colour_axes import turn
from node.changes.forecast import Forecast, Setting
from node.changes.measuring import Selection
from node.changes.motion import Motion
from node.changes.motion_search import Search
from node.changes.prediction import Prediction
from node.changes.rebuilding import STEP_BITS, STRENGTH_BITS
from node.changes.trellis import DISTORTION

# A level's bits against what its first guess suggests, from the finest level. Forecasts lower
# them, and colour axes raise them, as they make more cells worth measuring.
_SURVEY_SCALES = (0.7, 1.25, 1.15, 1.0)
_MOTION_PRICE, _BLEND_PRICE = 1.2, 1.5  # of their bits, against a measurement's
_LIGHT_PRICE = 4  # Coarse errors are cheap to measure, so a light must pay several times over.
_SLACK = 0.1  # how far the finer levels' bits may be from what they want
_TRIALS = 10


class NodeChoices(Choices):
    """For one uint8 `picture` [height, width, 3]. `room` is the bits that its stream may take."""

    def __init__(self, picture: np.ndarray) -> None:
        self.picture, self.room, self.price = picture, 0, 1.0
        self.colours = np.ascontiguousarray(picture.transpose(2, 0, 1))
        self.levels = wavelet.decompose(planes.from_colours(self.colours))
        self._weights: Sequence[np.ndarray] = []
        self._demands: list[np.ndarray] = []

    def error_from(self, guess: Sequence[wavelet.Level] | None, bits: float) -> float:
        """About what would be left if `bits` went to correct `guess`, or grey. Sets the price."""
        self._survey(guess, [np.ones(1, np.float32)] * len(self.levels), bits)
        return budget.error_after(np.sum(self._demands, axis=0), bits)

    def prepare(self, prediction: Prediction, bits: float, coarser: int) -> None:
        """Set the step at which the levels will take `bits`, or one `coarser` octaves above."""
        first = [guesses[0] for guesses in prediction.guesses]
        if prediction.depth:
            self._survey(
                first, persistence.weights(self.levels, prediction.guesses, self.price), bits
            )
        else:
            self.error_from(None, bits)
        step_code = round(2 * math.log2(self.price / budget.PRICE)) - 8 + 4 * coarser
        self.step_code = min(max(step_code, 0), (1 << STEP_BITS) - 1)

    def light(self, source: np.ndarray) -> np.ndarray:
        return light.fit(source, self.colours, _LIGHT_PRICE * self.price / planes.UNIT**2)

    def motion(self, sources: Sequence[np.ndarray], busy: dict[int, np.ndarray]) -> Motion:
        return Search(
            self.colours, sources, busy, _MOTION_PRICE * self.price / planes.UNIT**2
        ).run()

    def top(self, guess: np.ndarray, step: int) -> np.ndarray:
        steps = (self.levels[-1].low - guess) / step
        return np.trunc(steps + 0.4 * np.sign(steps)).astype(int)

    def level(
        self, coder: Coder, depth: int, ahead: Forecast, setting: Setting
    ) -> LevelChoice | None:
        assert isinstance(coder, Writer)
        closing = coder.fork()
        for finer in range(1, depth):
            closing.flag(f"level{finer}", False)
        limit = self.room - 2 * STRENGTH_BITS - (closing.spent - coder.spent)
        residual = self.target(depth, ahead)
        blend = blending.fit(ahead.bases, residual, depth, _BLEND_PRICE * self.price)
        residual -= blending.apply(ahead.bases, blend)
        measured = coder.fork()
        measured.flag(f"level{depth}", True)
        blending.code(measured, blend, depth)
        unmeasured = measured.fork()
        measured.flag(f"measured{depth}", True)
        unmeasured.flag(f"measured{depth}", False)
        classes = self._classes(measured, limit, depth, residual, ahead.hints, setting.step)
        if classes.any():
            return LevelChoice(blend, classes, residual)
        return LevelChoice(blend) if blend.any() and unmeasured.spent <= limit else None

    def target(self, depth: int, ahead: Forecast) -> np.ndarray:
        """The picture's detail, on the axes of a forecast."""
        return turn(ahead.axes, self.levels[depth - 1].detail).reshape(ahead.bases.shape[1:])

    def strengths(self, picture: np.ndarray, polished: polish.Polish) -> tuple[int, int]:
        error, correction = planes.from_colours(self.colours) - picture, polished.correction
        along, energy = (np.einsum("cij,cij->c", correction, by) for by in (error, correction))
        gains = 2 * along[:, None] * polish.STRENGTHS - energy[:, None] * polish.STRENGTHS**2
        return int(gains[0].argmax()), int((gains[1] + gains[2]).argmax())

    def _survey(
        self, guess: Sequence[wavelet.Level] | None, weights: Sequence[np.ndarray], bits: float
    ) -> None:
        self._weights, self._demands = weights, []
        for depth, (level, weight) in enumerate(zip(self.levels, weights, strict=True)):
            energy = budget.energies(level.detail - guess[depth].detail if guess else level.detail)
            self._demands.append(_SURVEY_SCALES[min(depth, 3)] * budget.demand(energy * weight))
        self.price = budget.price_for(np.sum(self._demands, axis=0), bits)

    def _classes(
        self,
        start: Writer,
        limit: float,
        depth: int,
        residual: np.ndarray,
        hints: np.ndarray,
        step: int,
    ) -> np.ndarray:
        """The map at the price that leaves the finer levels what they will want at that price."""
        best, best_miss, left = np.zeros(1, np.intp), np.inf, limit - start.spent
        if left < 3 * cells.CELL:
            return best
        energy = budget.energies(residual) * self._weights[depth - 1]
        own = budget.demand(energy)
        finer = sum(self._demands[: depth - 1], 0 * own)
        price, cheap, dear = budget.price_for(own + finer, left), 0.0, np.inf
        for _ in range(_TRIALS):
            trial = start.fork()
            classes = cells.code(trial, hints, _chooser(energy / price))
            Selection(classes, step).code_gains(trial, residual)
            bits = trial.spent - start.spent + cells.CELL * int(classes.sum())
            later = budget.bits_at(finer, price)
            miss = left - bits - later
            if bits <= left and abs(miss) < best_miss:
                best, best_miss = classes, abs(miss)
                if best_miss < _SLACK * later + 8 + left / 1000:
                    break
            cheap, dear = (price, dear) if miss < 0 else (cheap, price)
            own = budget.shifted(own, price, bits)
            price = budget.price_for(own + finer, left + budget.bits_at(own, price) - bits - 4)
            if not cheap < price < dear:
                if not cheap or dear == np.inf:
                    break
                price = math.sqrt(cheap * dear)
        return best


def _chooser(worth: np.ndarray) -> cells.Chooser:
    """Gives each cell its cheapest class. `worth` is the cells' energies, in bits."""
    worth = worth.reshape(9, -1)
    bits = tables.class_bits() + cells.CELL * np.arange(tables.MAX_CLASS + 1)

    def choose(bands: slice, places: np.ndarray, odds: np.ndarray) -> np.ndarray:
        these = worth[bands].take(places, axis=1)
        live = these > cells.CELL
        classes = np.zeros_like(odds)
        classes[live] = (these[live, None] * DISTORTION + bits[odds[live]]).argmin(axis=1)
        return classes

    return choose
