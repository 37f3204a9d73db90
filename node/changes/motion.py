"""Motion, in layers of ever smaller blocks.

Each source is first shifted as a whole, and one of them is the ground. Then a block of any layer
may be patched from any source, through a soft window twice its side. A block that is left alone
costs a fraction of a bit, and hands its move down to the blocks inside it.
"""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from node.changes.coder import Coder
from node.changes.planes import around, enlarge, extend, pool
from node.changes.strips import few_at_a_time
from node.errors import PacketError

SIDES = (64, 32, 16, 8)
FINE = 4
"""Vectors count in quarters of a pixel."""
MAX_VECTOR = 32 * FINE
MARGIN = MAX_VECTOR // FINE + 3
TAPS = np.array(
    [[0, 0, 64, 0, 0, 0], [2, -9, 57, 17, -4, 1], [2, -9, 39, 39, -9, 2], [1, -4, 17, 57, -9, 2]]
)
"""For each quarter, the weights in 64ths of the pixels from two before to three after."""
WINDOW_TOP = 32
SHADES = 16
"""What stands for one grey level in a moved picture."""
CONTEXTS = 12
NEIGHBOURS = ((0, -1), (-1, 0), (0, 1), (1, 0))
TURNS = ((0, 0), (1, 1), (0, 1), (1, 0))
"""Blocks are coded in four turns, by whether their row and column are odd."""

_RUN = 64  # rows that are interpolated by one matrix product


class Move(NamedTuple):
    source: int
    down: int
    right: int


class Patch(NamedTuple):
    move: Move
    half: bool
    """Whether it is mixed evenly with what lies under it."""


@dataclasses.dataclass
class Motion:
    shifts: list[Move]
    """One for each source."""
    ground: int = 0
    strides: dict[int, int] = dataclasses.field(default_factory=dict)
    """For each side that has patches: what their vectors differ from their guesses by, at least."""
    patches: dict[tuple[int, int, int], Patch] = dataclasses.field(default_factory=dict)
    """By side, row and column, in the order that they are laid."""


class Grid:
    """The moves of one layer's blocks so far. `busy` is what `busyness` gave."""

    def __init__(self, busy: dict[int, np.ndarray], ground: Move) -> None:
        self._busy = busy
        self.side = 2 * SIDES[0]
        self.moves: np.ndarray = np.array(ground).reshape(3, 1, 1)
        self.patched: np.ndarray = np.zeros((1, 1), int)
        self._inside_patch = self.patched

    def descend(self) -> None:
        """Go on to the next layer."""
        self.side //= 2
        shape = self._busy[self.side].shape
        self.moves = enlarge(self.moves, 2, shape)
        self._inside_patch = enlarge(self.patched, 2, shape)
        self.patched = np.zeros(shape, int)

    def turn(self, odd: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows and columns of a turn's blocks, and for each the context of its flag."""
        near = around(self.patched) + self._inside_patch
        contexts = np.minimum(near, 2) + 3 * self._busy[self.side]
        rows, columns = np.indices(contexts.shape)[:, odd[0] :: 2, odd[1] :: 2].reshape(2, -1)
        return rows, columns, contexts[rows, columns]

    def nearby(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """[blocks, 5, 3]: a block's move, then its neighbours'. At an edge its own stands in."""
        steps, last = np.array([(0, 0), *NEIGHBOURS]), np.array(self.patched.shape) - 1
        places = (np.stack([rows, columns], 1)[:, None] + steps).clip(0, last)
        return self.moves.transpose(1, 2, 0)[places[..., 0], places[..., 1]]

    def lay(self, row: int, column: int, move: Move) -> None:
        self.moves[:, row, column] = move
        self.patched[row, column] = 1


def busyness(sources: Sequence[np.ndarray]) -> dict[int, np.ndarray]:
    """For each side, 0 to 3 for each block: how much detail and recent change it has."""
    newest, mean, soft = (sources[place][1, ::2, ::2].astype(np.int32) for place in (0, 1, -1))
    total, result = pool(np.abs(newest - soft) + 2 * np.abs(newest - mean)), {}
    for side in reversed(SIDES):
        shape = tuple(-(-length // side) for length in sources[0].shape[1:])
        total = pool(extend(total, (2 * shape[0], 2 * shape[1])))
        result[side] = np.digitize(4 * total // side**2, (8, 20, 40))
    return result


def code(coder: Coder, wanted: Motion, busy: dict[int, np.ndarray]) -> Motion:
    """A reader's `wanted` needs only as many shifts as there are sources."""
    motion = Motion([_code_shift(coder, shift) for shift in wanted.shifts[:-1]])
    motion.shifts.append(Move(len(motion.shifts), 0, 0))
    motion.ground = coder.among("ground", wanted.ground, len(wanted.shifts))
    grid = Grid(busy, motion.shifts[motion.ground])
    for side in SIDES:
        grid.descend()
        if not coder.flag(f"layer{side}", side in wanted.strides):
            continue
        motion.strides[side] = 1 << coder.among("stride", wanted.strides.get(side, 1) // 2, 3)
        for row, column, context, nearby in _blocks(grid):
            patch = wanted.patches.get((side, row, column))
            if coder.flag(f"patch{side}.{context}", patch is not None):
                moves = list(dict.fromkeys(map(Move._make, nearby.tolist())))
                patch = _code_patch(coder, patch or Patch(moves[0], False), moves, motion, side)
                motion.patches[side, row, column] = patch
                grid.lay(row, column, patch.move)
    return motion


def _blocks(grid: Grid) -> Iterator[tuple[int, int, int, np.ndarray]]:
    for odd in TURNS:
        rows, columns, contexts = grid.turn(odd)
        nearby = grid.nearby(rows, columns)
        yield from zip(rows.tolist(), columns.tolist(), contexts.tolist(), nearby, strict=True)


def _code_shift(coder: Coder, shift: Move) -> Move:
    if not coder.flag("shifted", any(shift[1:])):
        return Move(shift.source, 0, 0)
    return Move(shift.source, *(coder.signed("shift", part, MAX_VECTOR) for part in shift[1:]))


def _code_patch(coder: Coder, patch: Patch, moves: list[Move], motion: Motion, side: int) -> Patch:
    """`moves` are the block's own and then its neighbours', without repeats."""
    (own, *others), move, stride = moves, patch.move, motion.strides[side]
    if others and coder.flag(f"copy{min(len(others), 2)}", move in others):
        place = others.index(move) if move in others else 0
        move = others[coder.among(f"which{len(others)}", place, len(others))]
        return Patch(move, coder.flag("half.copy", patch.half))
    guess = own
    if coder.flag(f"switch{min(own.source, 2)}", move.source != own.source):
        rest = [shift for shift in motion.shifts if shift.source != own.source]
        place = move.source - (move.source > own.source)
        guess = rest[coder.among(f"source{min(own.source, 1)}", place, len(rest))]
    kind, vector = "same" if guess is own else "other", list(guess[1:])
    if guess.source < len(motion.shifts) - 1:
        context = f"vector.{kind}{stride}"
        for axis in range(2):
            steps = coder.signed(context, (move[1 + axis] - vector[axis]) // stride, 2 * MAX_VECTOR)
            vector[axis] += stride * steps
            context += f".{min(abs(steps), 2)}"
    if max(map(abs, vector)) > MAX_VECTOR:
        raise PacketError("it is damaged: a block moves too far")
    return Patch(Move(guess.source, *vector), coder.flag(f"half.{kind}", patch.half))


@lru_cache(maxsize=16)
def windows(length: int, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis: where each block's window starts, and its weights [blocks, span].

    Neighbouring windows sum to WINDOW_TOP. One at an edge is moved inside, and filled with zeros.
    """
    blocks, span = np.arange(-(-length // side))[:, None], min(2 * side, length)
    starts = (blocks * side - side // 2).clip(0, length - span)
    # In half pixels from the block's centre; a smooth step takes the weight from one to zero.
    offsets = 2 * (starts + np.arange(span)) + 1 - (2 * blocks + 1) * side
    offsets[0] = offsets[0].clip(min=0)
    offsets[-1] = offsets[-1].clip(max=0)
    near, full = (2 * side - np.abs(offsets)).clip(min=0), 2 * side
    weights = (WINDOW_TOP * near**2 * (3 * full - 2 * near) + full**3 // 2) // full**3
    return starts[:, 0], weights.astype(np.float32)


def framed(source: np.ndarray) -> np.ndarray:
    """With its edges repeated as far as any vector reaches."""
    return np.pad(source, [(0, 0)] * (source.ndim - 2) + [(MARGIN, MARGIN)] * 2, "edge")


def moved(source: np.ndarray, move: Move, area: tuple[slice, slice] | None = None) -> np.ndarray:
    """An area of a `framed` source after a move, or all of it, in SHADES."""
    rows, columns = area or (slice(0, length - 2 * MARGIN) for length in source.shape[1:])
    (down, row_phase), (right, column_phase) = divmod(move.down, FINE), divmod(move.right, FINE)
    down, right = down + MARGIN, right + MARGIN
    piece = source[:, rows.start + down - 2 : rows.stop + down + 3]
    piece = piece[:, :, columns.start + right - 2 : columns.stop + right + 3]
    result = np.empty((3, piece.shape[1] - 5, piece.shape[2] - 5), np.float32)
    for some in few_at_a_time(piece):
        part = _between(piece[some].astype(np.float32), row_phase)
        part = _between(part.swapaxes(1, 2), column_phase).swapaxes(1, 2)
        np.multiply(part, SHADES, out=result[some])
    return np.rint(result, out=result)


def _between(planes: np.ndarray, phase: int) -> np.ndarray:
    """So many quarters of a row further down. Five rows are used up."""
    if not phase:
        return planes[:, 2:-3]
    length = planes.shape[1] - 5
    starts = range(0, length, _RUN)
    matrix = _tap_matrix(phase)
    parts = [
        matrix[: length - at, : length - at + 5] @ planes[:, at : at + _RUN + 5] for at in starts
    ]
    return np.concatenate(parts, axis=1) if len(parts) > 1 else parts[0]


@cache
def _tap_matrix(phase: int) -> np.ndarray:
    matrix, rows = np.zeros((_RUN, _RUN + 5), np.float32), np.arange(_RUN)[:, None]
    matrix[rows, rows + np.arange(6)] = TAPS[phase] / 64
    return matrix


def render(sources: Sequence[np.ndarray], motion: Motion) -> np.ndarray:
    """The picture [3, height, width] that `motion` makes of `framed` sources, in SHADES."""
    picture = moved(sources[motion.ground], motion.shifts[motion.ground])
    for side, patches in itertools.groupby(motion.patches.items(), key=lambda item: item[0][0]):
        (tops, downs), (lefts, acrosses) = (windows(length, side) for length in picture.shape[1:])
        under, shares = picture.copy(), acrosses / WINDOW_TOP**2
        for (_, row, column), (move, half) in patches:
            top, left = int(tops[row]), int(lefts[column])
            area = slice(top, top + downs.shape[1]), slice(left, left + acrosses.shape[1])
            change = moved(sources[move.source], move, area) - under[:, *area]
            change *= downs[row, :, None] * (shares[column] / (1 + half))
            picture[:, *area] += np.rint(change, out=change)
    return picture.clip(0, 255 * SHADES, out=picture)
