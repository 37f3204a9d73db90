"""The map: a class for each 2×2 cell of a band. A class is the bits that each measurement gets."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from node.changes import tables
from node.changes.coder import Coder
from node.changes.planes import around

CELL = 4
"""Coefficients in a cell."""
GROUPS = (slice(0, 1), slice(1, 2), slice(2, 3), slice(3, 6), slice(6, 9))
"""The bands that are coded together. Each group takes two turns, as the squares of a chessboard."""
ODDS_STEP = 8
"""What a network's output rises by for the next row of the class table."""
EVIDENCE = np.rint(8 * np.sqrt(64 * np.arange(9 * tables.MAX_CLASS + 1))).astype(np.float32)
"""What a class, or the sum of nine, counts as for the cells coded later."""

Chooser = Callable[[slice, np.ndarray, np.ndarray], np.ndarray]
"""From some bands, places in them and the odds there, to the classes to write."""


def code(coder: Coder, hints: np.ndarray, choose: Chooser) -> np.ndarray:
    """The classes [9 bands, rows, columns]."""
    shape = hints.shape[2:]
    hints = hints.reshape(2, 9, -1)
    classes = np.zeros((9, *shape), np.uint8)
    flat = classes.reshape(9, -1)
    evidence = np.zeros((9, 2, flat.shape[1]), np.float32)
    weights = _weights()
    for bands in GROUPS:
        for turn, places in enumerate(chessboard(shape)):
            known = 2 * bands.stop
            told = weights[turn, bands, :known] @ evidence.reshape(18, -1)[:known]
            odds = np.floor((hints[turn, bands] + told).take(places, axis=1) / ODDS_STEP)
            odds = (odds + tables.ODDS // 2).clip(0, tables.ODDS - 1).astype(np.uint8)
            found = coder.classes(odds, choose(bands, places, odds))
            if found.any():
                flat[bands, places] = found
                evidence[bands, 0] = EVIDENCE[flat[bands]]
                evidence[bands, 1] = EVIDENCE[around(classes[bands])].reshape(len(found), -1)
    return classes


@lru_cache(maxsize=32)
def chessboard(shape: tuple[int, ...]) -> list[np.ndarray]:
    black = np.indices(shape).sum(axis=0) % 2
    return [np.flatnonzero(black == turn) for turn in range(2)]


@tables.derived
def _weights() -> np.ndarray:
    """[turn, band, 18 kinds of evidence]."""
    return (tables.arrays()["evidence"] / 256).astype(np.float32)
