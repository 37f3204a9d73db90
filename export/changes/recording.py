"""Running the codec, and keeping pieces of what its networks saw and should have said."""

from collections import Counter
from pathlib import Path

import numpy as np

from node.changes import Reference, planes, polish
from node.changes.choices import LevelChoice
from node.changes.choosing import NodeChoices
from node.changes.codec import encode_with
from node.changes.coder import Coder, Writer
from node.changes.colour_axes import turn
from node.changes.forecast import GUESSES, Forecast, Setting
from node.packets.planning import split_budget

PIECE = 32

_PIECES_AT_DEPTH = {1: 4, 2: 3, 3: 1}
_SMALL_CORNERS = {4: (0, 0), 5: (18, 0), 6: (18, 10), 7: (18, 16)}  # these share one piece
_POLISH_PIECES = 8

Piece = dict[str, np.ndarray]


class Record:
    def __init__(self) -> None:
        self._pieces: dict[str, list[Piece]] = {"coarse": [], "fine": [], "polish": []}
        self.set_flags: Counter[str] = Counter()
        self.all_flags: Counter[str] = Counter()

    def add(self, pictures: list[np.ndarray], budget: int, rng: np.random.Generator) -> None:
        """The first picture mostly gets more bytes, to stand for a camera that has run a while."""
        references: dict[int, Reference] = {}
        for frame, picture in enumerate(pictures):
            length = budget * int(rng.choice([1, 3, 5]) if frame == 0 else 1)
            watcher = _Watcher(picture, rng, np.float32((666 / length) ** 0.7))
            _, references[frame] = encode_with(
                watcher, frame, references, *split_budget(length, 8000)
            )
            pieces = watcher.pieces()
            self._pieces["fine"] += pieces[: _PIECES_AT_DEPTH[1]]
            self._pieces["coarse"] += pieces[_PIECES_AT_DEPTH[1] :]
            self._pieces["polish"] += watcher.polish
            for context, (ones, flags) in watcher.writer.seen.items():
                self.set_flags[context] += ones
                self.all_flags[context] += flags

    def save(self, folder: Path, label: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for network, pieces in self._pieces.items():
            arrays = {name: np.stack([piece[name] for piece in pieces]) for name in pieces[0]}
            np.savez(folder / f"{network}-{label}.npz", allow_pickle=False, **arrays)


def newest_pieces(folder: Path, network: str, most: int) -> list[Piece]:
    pieces: list[Piece] = []
    for path in sorted(folder.glob(f"{network}-*.npz"), key=lambda path: -path.stat().st_mtime):
        if len(pieces) < most:
            arrays = dict(np.load(path))
            pieces += [
                dict(zip(arrays, row, strict=True)) for row in zip(*arrays.values(), strict=True)
            ]
    return pieces


class _Watcher(NodeChoices):
    """A share of a frame's bytes matters alike at any budget, so pieces get a `weight`."""

    def __init__(self, picture: np.ndarray, rng: np.random.Generator, weight: np.float32) -> None:
        super().__init__(picture)
        self._rng, self._weight = rng, np.array(weight)
        self._seen: dict[int, Piece] = {}
        self.polish: list[Piece] = []
        self.writer = Writer()

    def level(
        self, coder: Coder, depth: int, ahead: Forecast, setting: Setting
    ) -> LevelChoice | None:
        choice = super().level(coder, depth, ahead, setting)
        assert isinstance(coder, Writer)
        self.writer, self._step = coder, setting.step
        target = self.target(depth, ahead)
        classes = (
            np.zeros(ahead.hints.shape[1:])
            if not choice or choice.classes is None
            else choice.classes
        )
        self._seen[depth] = {
            "inputs": ahead.inputs,
            "bases": (np.concatenate(ahead.bases[:GUESSES]) / setting.step).astype(np.float16),
            "target": ((target - ahead.bases[0]) / setting.step).astype(np.float16),
            "classes": classes.astype(np.int8),
            "mask": np.ones((1, *target.shape[1:]), np.int8),
        }
        return choice

    def strengths(self, picture: np.ndarray, polished: polish.Polish) -> tuple[int, int]:
        error = (
            turn(polished.axes, polish.fold(planes.from_colours(self.colours) - picture))
            / self._step
        )
        whole = {"inputs": polished.inputs, "target": np.concatenate(error).astype(np.float16)}
        self.polish = [self._cut(whole) for _ in range(_POLISH_PIECES)]
        return super().strengths(picture, polished)

    def pieces(self) -> list[Piece]:
        result = [
            self._cut(self._seen[depth])
            for depth, count in _PIECES_AT_DEPTH.items()
            for _ in range(count)
        ]
        shared = {name: np.zeros_like(array) for name, array in result[0].items()}
        for depth, corner in _SMALL_CORNERS.items():
            for name, array in self._seen[depth].items():
                top, left = (place // _coarseness(name) for place in corner)
                shared[name][top : top + array.shape[1], left : left + array.shape[2]] = (
                    array.transpose(1, 2, 0)
                )
        return [*result, shared | {"weight": self._weight}]

    def _cut(self, whole: Piece) -> Piece:
        corner = 2 * self._rng.integers((whole["inputs"].shape[1] - PIECE) // 2 + 1, size=2)
        piece = {"weight": self._weight}
        for name, array in whole.items():
            top, left, side = (length // _coarseness(name) for length in (*corner, PIECE))
            piece[name] = array[:, top : top + side, left : left + side].transpose(1, 2, 0).copy()
        return piece


def _coarseness(name: str) -> int:
    return 2 if name == "classes" else 1
