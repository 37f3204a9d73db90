"""The node's search for motion, layer by layer. Only its result is part of the format."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from node.changes import tables
from node.changes.coder import CERTAIN
from node.changes.matching import DETAIL_ENERGY, Sources, detail, main_axis
from node.changes.motion import (
    CONTEXTS,
    MAX_VECTOR,
    SIDES,
    TURNS,
    WINDOW_TOP,
    Grid,
    Motion,
    Move,
    Patch,
    windows,
)

_CROSS = np.array([(0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1)])
_DISTANCES = (8, 4, 4, 2, 2)  # of the steps that refine a vector, in quarter pixels
_WHOLE_PIXELS_FROM = 7000  # the price of a bit at which vectors are no longer in half pixels
_SAMPLED_SIDE = 16  # A larger block is judged on as many pixels as one of this side.
_BATCH = 1 << 15  # pixels of windows worked on at once, so that they stay in the cache
_LEAST_ERROR = 22  # in bits. A block with less is not searched.
_KNEE = 0.2  # bits a pixel. A larger error will be measured, so a patch saves bits, not error.
_KNEE_POWER = 0.5
_COPY_BITS, _SAME_BITS, _OTHER_BITS = 3.2, 2.3, 4.2
_FEW = 12
_LEAD_CAUTION = 0.3


class Search:
    """Finds how `sources` make `target`. All are uint8 [3, height, width].

    A bit is worth `price` in squared error, and `busy` is what `motion.busyness` gave.
    """

    def __init__(
        self,
        target: np.ndarray,
        sources: Sequence[np.ndarray],
        busy: dict[int, np.ndarray],
        price: float,
    ) -> None:
        axis = main_axis(target, sources[0])
        self.target, self.price = detail(target, axis), price * DETAIL_ENERGY
        self.stride = 4 if price > _WHOLE_PIXELS_FROM else 2
        self.sources = Sources(sources, self.target, axis)
        errors, shifts = zip(*map(self._shift, range(len(sources))), strict=True)
        self.motion = Motion(list(shifts), int(np.argmin(errors)))
        self.grid = Grid(busy, shifts[self.motion.ground])
        self.picture = self.under = self.sources.whole(np.array([shifts[self.motion.ground]]))[0]

    def run(self) -> Motion:
        for side in SIDES:
            self.grid.descend()
            self.under, moves = self.picture.copy(), self.grid.moves.copy()
            patches: dict[tuple[int, int, int], Patch] = {}
            if sum(self._turn(odd, patches) for odd in TURNS) > 3:
                self.motion.strides[side] = self.stride
                self.motion.patches |= patches
            else:
                self.picture, self.grid.moves, self.grid.patched[:] = self.under, moves, 0
            # Where blocks of this side hardly pay, smaller ones will not.
            if side == SIDES[-2] and (side not in self.motion.strides or len(patches) < _FEW):
                break
        return self.motion

    def _shift(self, source: int) -> tuple[float, Move]:
        """The best move of a whole source, and what it leaves to be paid."""
        moves, target = np.array([(source, 0, 0)]), self.target[::3, ::3]

        def cheapest() -> tuple[float, np.ndarray]:
            errors = self.sources.whole(moves, 3) - target
            bits = _vector_bits(moves[:, 1:]).sum(axis=1) + 3 * moves[:, 1:].any(axis=1)
            costs = 9 * np.einsum("kij,kij->k", errors, errors) + 4 * self.price * bits
            return costs.min(), moves[costs.argmin()]

        if source < len(self.sources.rough_shifts):
            moves = np.vstack([moves, self.sources.rough_shifts[source]])
            for distance in (8, 4, 2, 1):
                best = cheapest()[1]
                moves = np.vstack([best, best + distance * _CROSS])
        cost, best = cheapest()
        return cost, Move(*best.tolist())

    def _turn(self, odd: tuple[int, int], patches: dict[tuple[int, int, int], Patch]) -> float:
        """Patch the blocks of one turn where it pays. Returns the gain, in bits."""
        side = self.grid.side
        rows, columns, contexts = self.grid.turn(odd)
        set_bits, clear_bits = _flag_bits(side)[:, contexts]
        saved, size = -clear_bits.sum(), _BATCH // (2 * min(side, _SAMPLED_SIDE)) ** 2
        for start in range(0, len(rows), size):
            blocks = _Blocks(self, rows[start : start + size], columns[start : start + size])
            if not len(blocks.live):
                continue
            blocks.search()
            gains = blocks.gain - (set_bits - clear_bits)[start + blocks.live]
            saved += gains[gains > 0].sum()
            for row, column, patch in blocks.lay(gains > 0):
                patches[side, row, column] = patch
                self.grid.lay(row, column, patch.move)
        return saved


class _Blocks:
    """The best patch so far for some blocks of one turn: those, `live`, with much to gain."""

    def __init__(self, search: Search, rows: np.ndarray, columns: np.ndarray) -> None:
        self._search, side = search, search.grid.side
        (tops, downs), (lefts, acrosses) = (windows(length, side) for length in search.target.shape)
        self._span, self._skip = (downs.shape[1], acrosses.shape[1]), max(1, side // _SAMPLED_SIDE)
        corners = np.stack([tops[rows], lefts[columns]], axis=1)
        downs, acrosses = downs[rows, :, None], acrosses[columns, None] / WINDOW_TOP**2
        window = downs[:, :: self._skip] * acrosses[..., :: self._skip]
        error = self._cut(search.target, corners) - self._cut(search.picture, corners)
        worth = self._skip**2 / search.price
        energy = worth * np.einsum("bij,bij->b", error * window, error)
        discount = (1 + energy / (_KNEE * side**2)) ** -_KNEE_POWER
        self.live = live = np.flatnonzero(energy * discount > _LEAST_ERROR)

        self._rows, self._columns, self._corners = rows[live], columns[live], corners[live]
        self._downs, self._acrosses = downs[live], acrosses[live]
        self._under = self._cut(search.under, self._corners)[:, None]
        window, shape = window[live], (len(live), window[0].size, 1)
        weighted = window * (worth * discount[live, None, None]).astype(np.float32)
        self._pull, self._square = ((weighted * by).reshape(shape) for by in (error[live], window))
        self._nearby = search.grid.nearby(self._rows, self._columns)
        self._shifts, self._stride = np.array(search.motion.shifts), search.stride
        self.gain, self._half = np.full(len(live), -np.inf), np.zeros(len(live), bool)
        self._move, self._lead = self._nearby[:, 0].copy(), self._nearby[:, 0].copy()
        self._lead_gain = self.gain.copy()

    def search(self) -> None:
        rough = self._search.sources.rough_moves[self._search.grid.side][self._rows, self._columns]
        shifts = np.broadcast_to(self._shifts, (len(rough), *self._shifts.shape))
        self._offer(np.concatenate([self._nearby, shifts, rough], axis=1))
        for distance in _DISTANCES:
            if distance >= self._stride:
                self._offer(self._lead[:, None] + distance * _CROSS)

    def lay(self, chosen: np.ndarray) -> list[tuple[int, int, Patch]]:
        """Put the chosen blocks' patches in the search's picture."""
        search, laid = self._search, []
        pieces = search.sources.cut(self._move[chosen], self._corners[chosen], self._span)
        for block, piece in zip(np.flatnonzero(chosen).tolist(), pieces, strict=True):
            patch = Patch(Move(*self._move[block].tolist()), bool(self._half[block]))
            top, left = self._corners[block].tolist()
            area = slice(top, top + self._span[0]), slice(left, left + self._span[1])
            window = self._downs[block] * self._acrosses[block] / (1 + patch.half)
            search.picture[area] += (piece - search.under[area]) * window
            laid.append((int(self._rows[block]), int(self._columns[block]), patch))
        return laid

    def _cut(self, plane: np.ndarray, corners: np.ndarray) -> np.ndarray:
        return sliding_window_view(plane, self._span)[*corners.T, :: self._skip, :: self._skip]

    def _offer(self, moves: np.ndarray) -> None:
        """Try [blocks, candidates, 3] moves, whole and by half."""
        moves, bits = self._as_coded(moves)
        change = self._search.sources.cut(moves, self._corners[:, None], self._span, self._skip)
        change -= self._under
        change = change.reshape(*bits.shape, -1)
        along = (change @ self._pull)[..., 0]
        energy = (np.square(change, out=change) @ self._square)[..., 0]
        whole, half = 2 * along - energy, along - energy / 4
        savings = np.maximum(whole, half)
        better = _improve(self.gain, savings - bits)
        self._move[better[0]], self._half[better[0]] = moves[better], (half > whole)[better]
        # The search goes on from a move that may not pay yet. The softened source cannot move.
        savings[moves[..., 0] == len(self._shifts) - 1] = -np.inf
        better = _improve(self._lead_gain, savings - _LEAD_CAUTION * bits)
        self._lead[better[0]] = moves[better]

    def _as_coded(self, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest moves that can be written, and about what each costs."""
        own, others = self._nearby[:, :1], self._nearby[:, None, 1:]
        same, soft = moves[..., 0] == own[..., 0], moves[..., 0] == len(self._shifts) - 1
        labels = np.array([1 << 20, 1 << 10, 1])
        label = moves @ labels
        copied = (label[..., None] == others @ labels).any(axis=2) & (label != own @ labels)
        guesses = np.where(same[..., None], own, self._shifts[moves[..., 0]])
        steps = (moves - guesses) // self._stride
        steps[soft | (np.abs(moves).max(axis=2) > MAX_VECTOR - self._stride)] = 0
        bits = _vector_bits(steps[..., 1:]).sum(axis=2) * ~soft
        bits += np.where(same, _SAME_BITS, _OTHER_BITS)
        bits[copied] = _COPY_BITS
        return np.where(copied[..., None], moves, guesses + self._stride * steps), bits


def _improve(records: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Raise each block's record to its best score. Returns where those that rose came from."""
    blocks = np.flatnonzero(scores.max(axis=1) > records)
    places = blocks, scores[blocks].argmax(axis=1)
    records[blocks] = scores[places]
    return places


def _vector_bits(steps: np.ndarray) -> np.ndarray:
    return 1.5 + 1.5 * np.log2(np.maximum(1.7 * np.abs(steps), 1))


@tables.derived
def _flag_bits(side: int) -> np.ndarray:
    """[set or clear, context]."""
    priors = [tables.priors().get(f"patch{side}.{at}", CERTAIN // 8) for at in range(CONTEXTS)]
    return -np.log2(np.array([priors, CERTAIN - np.array(priors)]) / CERTAIN)
