"""The points at which rebuilding a frame needs the node's decision."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from node.changes import blending, light
from node.changes.coder import Coder
from node.changes.forecast import Forecast, Setting
from node.changes.motion import Motion, Move
from node.changes.polish import Polish


@dataclasses.dataclass(frozen=True)
class LevelChoice:
    blend: np.ndarray = dataclasses.field(default_factory=blending.none)
    classes: np.ndarray | None = None
    """None if nothing is measured."""
    residual: np.ndarray | None = None

    def choose(self, bands: slice, places: np.ndarray, odds: np.ndarray) -> np.ndarray:
        return odds if self.classes is None else self.classes.reshape(9, -1)[bands, places]


class Choices:
    """These answers are the station's. They have the right shapes, and its reader ignores them."""

    step_code = 0

    def light(self, source: np.ndarray) -> np.ndarray:
        return np.zeros(light.TERMS, int)

    def motion(self, sources: Sequence[np.ndarray], busy: dict[int, np.ndarray]) -> Motion:
        return Motion([Move(source, 0, 0) for source in range(len(sources))])

    def top(self, guess: np.ndarray, step: int) -> np.ndarray:
        """The steps to add to each of the coarsest coefficients."""
        return np.zeros(guess.shape, int)

    def level(
        self, coder: Coder, depth: int, ahead: Forecast, setting: Setting
    ) -> LevelChoice | None:
        """None leaves the level as it is forecast."""
        return None

    def strengths(self, picture: np.ndarray, polished: Polish) -> tuple[int, int]:
        """Of the polish, in brightness and in colour."""
        return 0, 0
