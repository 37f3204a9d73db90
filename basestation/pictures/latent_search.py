"""Searching the generator's latent space, on whichever engine takes the steps."""

import dataclasses
from typing import Any, Protocol

import numpy as np

from basestation.pictures.search_matrix import SearchMatrix

LATENTS = 100
ADAM_DECAYS = (0.9, 0.999)

# Algorithm 1's settings, as published.
STARTS = 5
STEPS = 500
RATE = 0.1
THRESHOLD = 50
ALPHA = BETA = 0.1

_TRIAL_STEPS = 100  # by which a start has shown where it leads
_ROUND_STEPS = 50
_LATENT_VARIANCE = 0.5  # of the latents of pictures like those that G has learnt
_MOST_FITTED = 0.8  # of the rows, that the latents are ever taken to have used up
_LEAST_MISFIT = 1e-3


class Engine(Protocol):
    """Runs `keras_generator.search_step` on tensors that stay on its device."""

    name: str

    def put(self, array: np.ndarray) -> Any: ...

    def put_matrix(self, matrix: SearchMatrix) -> dict[str, Any]: ...

    def step(self, inputs: dict[str, Any]) -> dict[str, Any]: ...

    def get(self, tensor: Any) -> np.ndarray: ...

    def generate(self, latents: np.ndarray) -> np.ndarray: ...


@dataclasses.dataclass(frozen=True)
class Objective:
    """Σ w·(r² + β|r|) + α‖z‖², where r = ΦG(z) − y: equation 9, with a weight w for each row."""

    matrix: SearchMatrix
    measured: np.ndarray
    weights: np.ndarray
    alpha: float
    beta: float

    @classmethod
    def likeliest(cls, matrix: SearchMatrix, measured: np.ndarray, misfit: float) -> "Objective":
        """Least at the likeliest z, if each row misses the best G(z) with a variance of `misfit`.

        With few rows, a plain mean lets 100 latents fit what G cannot draw, and spoils the picture.
        """
        weight = ALPHA * _LATENT_VARIANCE / (misfit + _LEAST_MISFIT)
        return cls(matrix, measured, np.full(len(measured), weight), ALPHA, BETA)

    def rows_to_spare(self, latent: np.ndarray) -> float:
        """Those that fitting z has not used up (MacKay, 1992)."""
        rows = len(self.measured)
        return rows - min(float(np.sum(latent**2)) / _LATENT_VARIANCE, LATENTS, _MOST_FITTED * rows)

    def refitted(self, latent: np.ndarray, picture: np.ndarray) -> "Objective":
        """With the misfit that `picture`, which is G(z), shows."""
        misfit = np.sum(self.residuals(picture) ** 2) / self.rows_to_spare(latent)
        return self.likeliest(self.matrix, self.measured, misfit)

    def residuals(self, picture: np.ndarray) -> np.ndarray:
        return self.matrix.exact @ picture.ravel() - self.measured

    def loss(self, latent: np.ndarray, residuals: np.ndarray) -> float:
        misses = residuals**2 + self.beta * np.abs(residuals)
        return float(misses @ self.weights + self.alpha * np.sum(latent**2))


def search(engine: Engine, objective: Objective, latent: np.ndarray, steps: int) -> np.ndarray:
    """Adam from `latent` [1, 100]."""

    def put(value: Any) -> Any:
        return engine.put(np.asarray(value, np.float32, order="C"))

    fixed = {name: put(value) for name, value in vars(objective).items() if name != "matrix"}
    fixed |= engine.put_matrix(objective.matrix)
    zeros = np.zeros_like(latent)
    state = {"latent": put(latent), "mean": put(zeros), "square": put(zeros)}
    for step in range(1, steps + 1):
        unbiased = RATE * np.sqrt(1 - ADAM_DECAYS[1] ** step) / (1 - ADAM_DECAYS[0] ** step)
        outputs = engine.step({**fixed, **state, "rate": put(unbiased)})
        state = {name: outputs[f"next_{name}"] for name in state}
    return engine.get(state["latent"])


def settle(
    engine: Engine, objective: Objective, latent: np.ndarray, rounds: int, steps: int
) -> np.ndarray:
    """z after `rounds` searches, each with the misfit that the last one left."""
    for _ in range(rounds):
        latent = search(engine, objective, latent, steps)
        objective = objective.refitted(latent, engine.generate(latent))
    return latent


def engecs(engine: Engine, objective: Objective) -> np.ndarray:
    """Algorithm 1 of EnGe-CSNet, except that only the best start takes all of its steps."""
    tried = []
    for start in np.random.default_rng(0).standard_normal((STARTS, 1, LATENTS)):
        latent = search(engine, objective, start, _TRIAL_STEPS)
        residuals = objective.residuals(engine.generate(latent))
        tried.append((objective.loss(latent, residuals), latent))
        if np.mean(residuals**2) < THRESHOLD:
            break
    _, best = min(tried, key=lambda each: each[0])
    rounds = (STEPS - _TRIAL_STEPS) // _ROUND_STEPS
    return engine.generate(settle(engine, objective, best, rounds, _ROUND_STEPS))[0]
