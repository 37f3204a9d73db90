"""What the picture benchmarks share."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from basestation.pictures.latent_search import ALPHA, BETA, Objective
from basestation.pictures.search_matrix import SearchMatrix
from node.pictures import list_pictures, load_picture

Result = TypeVar("Result")


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path("../shared/data/pictures"))
    return parser


def load(folder: Path, size: tuple[int, int] = (64, 64)) -> np.ndarray:
    return np.stack([load_picture(path, size) for path in list_pictures([folder])])


def published(matrix: SearchMatrix, measured: np.ndarray) -> Objective:
    """Equation 9 as a mean over the rows, the only scale on which its threshold makes sense."""
    return Objective(matrix, measured, np.full(len(measured), 1 / len(measured)), ALPHA, BETA)


def timed(function: Callable[..., Result], *arguments: object) -> tuple[Result, float]:
    """The result, and the processor time that it took in ms."""
    started = time.process_time()
    return function(*arguments), 1000 * (time.process_time() - started)
