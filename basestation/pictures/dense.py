"""Pictures from dense packets, tile by tile."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from typing import cast

import numpy as np

from basestation.pictures.frame_decoder import Rebuilt, in_order
from basestation.pictures.gaussian_prior import TILE_SHAPE, Operator, refiner_inputs
from basestation.pictures.latent_search import Engine, Objective, engecs, search, settle
from basestation.pictures.model import Model
from basestation.pictures.operator_cache import OperatorCache
from basestation.pictures.quality import Estimate, to_signed
from basestation.pictures.scene import Scene
from node.packet import Packet
from node.packets import dense as dense_packets
from node.packets.dense import DensePlan
from node.sensing import dense

_BATCH = 16
_TRIAL_ROWS = 160
_TEST_ROWS = 256
_TRIAL_STEPS = 5
_SEARCH_ROUNDS = 3
_SEARCH_STEPS = 15
_MISFIT_SHARE = 0.15  # of a picture's variance, that G(z) is expected to miss
_REFINER_SAY = (0.12, 0.36)  # unexplained shares at which it has none of the say, and all
_REFINER_LEAVES = 0.7  # of the closed form's squared error, with no prior: a prior must do better
_MIN_SCORE = 3.5
_MIN_EXPLAINED = 0.2
_NO_PRIOR = np.zeros((1, *TILE_SHAPE), np.float32)


@dataclasses.dataclass(frozen=True)
class Tile:
    """What arrived of one tile. `measured` [1, rows] is Φ(x − means), for x in [-1, 1]."""

    plan: DensePlan
    rows: np.ndarray
    measured: np.ndarray

    @property
    def means(self) -> np.ndarray:
        return to_signed(np.array([self.plan.means]))


def read_tiles(packets: Sequence[Packet]) -> dict[int, Tile]:
    """`packets` are of one frame, in order."""
    tiles: dict[int, Tile] = {}
    for packet in packets:
        plan = cast(DensePlan, packet.plan)
        index, rows = dense_packets.place(packet.header, plan)
        values = dense_packets.measurements(packet.header, plan, packet.payload)[None] / 127.5
        before = tiles.get(index) or Tile(plan, np.empty(0, int), np.empty((1, 0)))
        measured = np.hstack([before.measured, values], dtype=np.float32)
        tiles[index] = Tile(plan, np.append(before.rows, rows), measured)
    return tiles


class DenseDecoder:
    """Decodes each frame alone, so the scene passes through unchanged."""

    def __init__(self, model: Model, engine: Engine) -> None:
        self._model, self._engine = model, engine
        self._operators = OperatorCache(model.spectrum)

    def decode(self, sent: Set[bytes], method: str, scene: Scene | None) -> Rebuilt:
        packets = in_order(sent)
        return Rebuilt.of(packets, self.estimate(packets, method), method, scene)

    def estimate(self, packets: Sequence[Packet], method: str) -> Estimate:
        arrived = read_tiles(packets)
        if method == "engecs":
            solved = {index: self.engecs(tile) for index, tile in arrived.items()}
        else:
            solved = {}
            for batch in _batches(arrived):
                alike = list(batch.values())
                solved |= zip(batch, self.refine(alike, list(map(self.prior, alike))), strict=True)
        pictures = np.stack([estimate.picture for estimate in solved.values()])
        size = packets[0].size
        tiles = np.empty((math.prod(dense.tile_grid(size)), *TILE_SHAPE), np.float32)
        tiles[:] = pictures.mean(axis=(0, 1, 2))
        # A tile of which nothing arrived is flat, and so misses all of a usual tile's variance.
        blank = (1 - len(solved) / len(tiles)) * np.mean((pictures - tiles[0]) ** 2)
        error = np.sqrt(np.mean([estimate.error**2 for estimate in solved.values()]) + blank)
        tiles[list(solved)] = pictures
        return Estimate(dense.join_tiles(tiles, size), float(error))

    def engecs(self, tile: Tile) -> Estimate:
        linear = self.closed_form(tile, _NO_PRIOR)
        # G(z) is first taken to miss what the closed form does, which takes in any noise.
        misfit = dense.TILE_VALUES * linear.error**2
        objective = self._objective(tile, self.operator(tile), misfit)
        return linear.replaced_by(engecs(self._engine, objective))

    def closed_form(self, tile: Tile, prior: np.ndarray) -> Estimate:
        operator = self.operator(tile)
        residual = tile.measured - operator.measure(prior) if prior.any() else tile.measured
        picture = (prior + operator.estimate(residual))[0] + tile.means
        return Estimate(picture, operator.expected_error(residual))

    def prior(self, tile: Tile) -> np.ndarray:
        """G(z) less its means, or zeros if it fails to foretell rows that it was not fitted to.

        So a generator that knows the scene lifts the picture, and any other costs nothing.
        """
        fitted = min(_TRIAL_ROWS, len(tile.rows) * 3 // 4)
        if fitted < 24:
            return _NO_PRIOR
        trial = self.operator(tile, fitted)
        plain = trial.estimate(tile.measured[:, :fitted])
        latent = self._model.run("encoder", {"picture": plain + tile.means})
        misfit = _MISFIT_SHARE * np.mean(tile.measured**2)
        latent = search(self._engine, self._objective(tile, trial, misfit), latent, _TRIAL_STEPS)
        drawn = _centred(self._engine.generate(latent))
        informed = drawn + trial.estimate(tile.measured[:, :fitted] - trial.measure(drawn))
        sensing = self.operator(tile).sensing
        test = slice(fitted, fitted + _TEST_ROWS)
        missed = tile.measured[0, test] - sensing[test] @ plain.ravel()
        foretold = sensing[test] @ (informed - plain).ravel()
        explained = 1 - np.sum((missed - foretold) ** 2) / (missed @ missed + 1e-9)
        if explained < max(_MIN_EXPLAINED, _MIN_SCORE**2 / (len(missed) + _MIN_SCORE**2)):
            return _NO_PRIOR
        # The test rows say how closely G(z) can be expected to fit, and so when it overfits.
        objective = self._objective(tile, self.operator(tile), np.mean((missed - foretold) ** 2))
        latent = settle(self._engine, objective, latent, _SEARCH_ROUNDS, _SEARCH_STEPS)
        prior = _centred(self._engine.generate(latent))
        with_it, without = (self.closed_form(tile, each).error ** 2 for each in (prior, _NO_PRIOR))
        with_it *= len(tile.rows) / objective.rows_to_spare(latent)
        return prior if with_it < _REFINER_LEAVES * without else _NO_PRIOR

    def operator(self, tile: Tile, count: int | None = None) -> Operator:
        """For the first `count` rows that arrived, or for all of them."""
        return self._operators.get(tile.plan.seed, tile.plan.rows, tile.rows[:count])

    def refine(self, tiles: Sequence[Tile], priors: Sequence[np.ndarray]) -> list[Estimate]:
        """`tiles` are those of which the same rows arrived."""
        measured = np.vstack([tile.measured for tile in tiles])
        means = np.vstack([tile.means for tile in tiles])
        operator = self.operator(tiles[0])
        inputs, contrast = refiner_inputs(operator, measured, means, np.vstack(priors))
        refined = self._model.run("dense_refiner", inputs) * contrast + means[:, None, None]
        # A prior that leaves little unexplained has finer detail than the refiner knows to keep.
        left, whole = (np.linalg.norm(inputs[name], axis=1) for name in ("residual", "measured"))
        says = np.interp(left / (whole + 1e-9), _REFINER_SAY, (0, 1)).tolist()
        estimates = []
        for tile, prior, picture, say in zip(tiles, priors, refined, says, strict=True):
            linear = self.closed_form(tile, prior)
            mixed = say * picture + (1 - say) * linear.picture if prior.any() else picture
            estimates.append(linear.refined_to(mixed))
        return estimates

    def _objective(self, tile: Tile, operator: Operator, misfit: float) -> Objective:
        measured = self.with_means(tile)[: len(operator.sensing)]
        return Objective.likeliest(operator.for_search, measured, misfit)

    def with_means(self, tile: Tile) -> np.ndarray:
        """y = Φx."""
        return tile.measured[0] + self.operator(tile).flat_colours @ tile.means[0]


def _centred(tiles: np.ndarray) -> np.ndarray:
    return tiles - tiles.mean(axis=(1, 2), keepdims=True)


def _batches(tiles: dict[int, Tile]) -> Iterator[dict[int, Tile]]:
    """Tiles of which the same rows arrived, for which the refiner reads Φ only once."""
    by_rows = defaultdict(list)
    for index, tile in tiles.items():
        by_rows[tile.rows.tobytes()].append((index, tile))
    for alike in by_rows.values():
        for first in range(0, len(alike), _BATCH):
            yield dict(alike[first : first + _BATCH])
