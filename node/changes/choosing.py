"""The node's decisions: each goes for the least squared error plus price × bits."""

from collections.abc import Sequence

import numpy as np

from node.changes import budget, cells, light, planes, polish, rebuilding, tables, wavelet
from node.changes.coder import Coder, Writer
from node.changes.forecast import Forecast, Setting
from node.changes.measuring import Selection
from node.changes.motion import Motion
from node.changes.motion_search import Search
from node.changes.rebuilding import Choices, LevelChoice
from node.changes.trellis import DISTORTION

_FORECAST_GAIN = 0.85  # the share of a level's bits that is left once it has been forecast
_MOTION_PRICE, _BLEND_PRICE, _MAP_PRICE = 1.0, 1.5, 1.0  # of their bits, against a measurement's
_SLACK = 0.1  # how far the finer levels' bits may be from what they want
_TRIALS = 8
_LW = (1, 1, 1)


class NodeChoices(Choices):
    """For one uint8 `picture` [height, width, 3], whose stream may take `room` bits."""

    def __init__(self, picture: np.ndarray) -> None:
        self.colours = np.ascontiguousarray(picture.transpose(2, 0, 1))
        self.picture, self.room = picture, 0
        self.levels = wavelet.decompose(planes.from_colours(self.colours))
        self.price = 1.0
        self.demands: list[np.ndarray] = []
        self.prices: dict[int, tuple] = {}
        self.weights = [*_LW, *[1.0] * 9][: len(self.levels)]

    def survey(self, guess: Sequence[wavelet.Level], bits: float) -> None:
        """Set the price at which correcting `guess` would take `bits`."""
        self.demands = [
            budget.demand(
                budget.energies(level.detail - guessed.detail).reshape(
                    9, *(s // 2 for s in level.low.shape[1:])
                )
                * weight
            )
            for level, guessed, weight in zip(self.levels, guess, self.weights, strict=True)
        ]
        self.price = budget.price_for(_FORECAST_GAIN * np.sum(self.demands, axis=0), bits)

    def light(self, source: np.ndarray) -> np.ndarray:
        return light.fit(source, self.colours, self.price / planes.UNIT**2)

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
        limit = self.room - rebuilding.CLOSING_BITS - (closing.spent - coder.spent)
        target = ahead.axes.turn(self.levels[depth - 1].detail).reshape(ahead.bases.shape[1:])
        blend = self._blend(target, ahead, depth)
        start = coder.fork()
        start.flag(f"level{depth}", True)
        rebuilding.code_blend(start, blend, depth)
        unmeasured = start.fork()
        unmeasured.flag(f"measured{depth}", False)
        start.flag(f"measured{depth}", True)
        residual = target - rebuilding.blended(ahead, blend)
        classes = self._classes(start, limit, depth, residual, ahead.hints, setting.step)
        if classes is not None:
            return LevelChoice(blend, classes, residual)
        return LevelChoice(blend) if blend.any() and unmeasured.spent <= limit else None

    def strengths(
        self, picture: np.ndarray, correction: np.ndarray, seen: np.ndarray
    ) -> tuple[int, int]:
        error = planes.from_colours(self.colours) - picture
        along, energy = (
            np.einsum("cij,cij->c", correction, other) for other in (error, correction)
        )
        gains = 2 * along[:, None] * polish.STRENGTHS - energy[:, None] * polish.STRENGTHS**2
        return int(gains[0].argmax()), int((gains[1] + gains[2]).argmax())

    def _blend(self, target: np.ndarray, ahead: Forecast, depth: int) -> np.ndarray:
        blend, units = LevelChoice().blend, np.array(rebuilding.BLEND_UNITS)
        if depth > rebuilding.BLENDED_DEPTH:
            return blend
        error = target - rebuilding.blended(ahead, blend)
        for part, bands in enumerate(rebuilding.BLENDED_BANDS):
            bases = ahead.bases[:, bands].reshape(len(units), -1)
            gram = (
                np.array([[a @ b for a in bases] for b in bases])
                * units
                * units[:, None]
                / self.price
            )
            pull = bases @ error[bands].ravel() * units / self.price
            weights = np.rint(np.linalg.solve(gram + 2 * np.eye(len(units)), pull)).clip(-16, 16)
            bits = 6 + (2.5 + 2 * np.log2(np.abs(weights[weights != 0]))).sum()
            if 2 * pull @ weights - weights @ gram @ weights > _BLEND_PRICE * bits:
                blend[part] = weights
        return blend

    def _classes(
        self,
        start: Writer,
        limit: float,
        depth: int,
        residual: np.ndarray,
        hints: np.ndarray,
        step: int,
    ) -> np.ndarray | None:
        """The map whose price leaves the finer levels what they will want at that price."""
        left = limit - start.spent
        if left < 12:
            return None
        energy = budget.energies(residual) * self.weights[depth - 1]
        own = budget.demand(energy)
        finer = _FORECAST_GAIN * sum(self.demands[: depth - 1], 0 * own)
        self.demands[depth - 1] = own / _FORECAST_GAIN
        best, best_miss, cheap, dear = None, np.inf, 0.0, np.inf
        price = budget.price_for(own + finer, left)
        for _ in range(_TRIALS):
            trial = start.fork()
            classes = cells.code(trial, hints, _chooser(energy / price))
            Selection(classes, step).code_gains(trial, residual)
            bits = trial.spent - start.spent + cells.CELL * int(classes.sum())
            later = budget.bits_at(finer, price)
            miss = left - bits - later
            if bits <= left and abs(miss) < best_miss:
                best, best_miss = classes, abs(miss)
                self.prices[depth] = price, bits, budget.bits_at(own, price), later
                if best_miss < _SLACK * later + 6 + left / 1000:
                    break
            cheap, dear = (price, dear) if miss < 0 else (cheap, price)
            scale = (bits + 20) / (budget.bits_at(own, price) + 20)
            price = budget.price_for(
                own * scale + finer, left + budget.bits_at(own, price) * scale - bits - 3
            )
            if not cheap < price < dear:
                if not cheap or dear == np.inf:
                    break
                price = np.sqrt(cheap * dear)
        return best if best is not None and best.any() else None


def _chooser(worth: np.ndarray) -> cells.Chooser:
    """`worth` is each cell's energy, in bits."""
    worth = worth.reshape(9, -1)
    bits = tables.class_bits() * _MAP_PRICE + cells.CELL * np.arange(tables.MAX_CLASS + 1)

    def choose(bands: slice, places: np.ndarray, odds: np.ndarray) -> np.ndarray:
        these = worth[bands].take(places, axis=1)
        live = these > cells.CELL
        classes = np.zeros_like(odds)
        classes[live] = (these[live, None] * DISTORTION + bits[odds[live]]).argmin(axis=1)
        return classes

    return choose
