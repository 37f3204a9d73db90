"""Searching the generator's latent space, on whichever engine takes the steps."""

import dataclasses
from typing import Any, Protocol

import numpy as np

LATENTS = 100
ADAM_DECAYS = (0.9, 0.999)

# Algorithm 1's settings, as published.
STARTS = 5
STEPS = 500
RATE = 0.1
THRESHOLD = 50


class Engine(Protocol):
    """Runs `keras_generator.search_step` on tensors that stay on its device."""

    name: str

    def put(self, array: np.ndarray) -> Any: ...

    def step(self, inputs: dict[str, Any]) -> dict[str, Any]: ...

    def get(self, tensor: Any) -> np.ndarray: ...

    def generate(self, latents: np.ndarray) -> np.ndarray: ...


@dataclasses.dataclass(frozen=True)
class Objective:
    """Σ w·(r² + β|r|) + α‖z‖², where r = ΦG(z) − y: equation 9, with a weight w for each row."""

    sensing: np.ndarray
    measured: np.ndarray
    weights: np.ndarray
    alpha: float
    beta: float

    @classmethod
    def published(cls, sensing: np.ndarray, measured: np.ndarray) -> "Objective":
        """The mean over the rows, the only scale on which the paper's threshold makes sense."""
        return cls(sensing, measured, np.full(len(sensing), 1 / len(sensing)), 0.1, 0.1)

    def distances(self, pictures: np.ndarray) -> np.ndarray:
        residuals = pictures.reshape(len(pictures), -1) @ self.sensing.T - self.measured
        return residuals**2 @ self.weights


def search(
    engine: Engine, objective: Objective, latents: np.ndarray, steps: int, rate: float = RATE
) -> np.ndarray:
    """Adam from each of `latents` [starts, 100], all at once."""

    def put(value: Any) -> Any:
        return engine.put(np.asarray(value, np.float32, order="C"))

    fixed = {name: put(value) for name, value in vars(objective).items()}
    zeros = np.zeros_like(latents)
    state = {"latent": put(latents), "mean": put(zeros), "square": put(zeros)}
    for step in range(1, steps + 1):
        unbiased = rate * np.sqrt(1 - ADAM_DECAYS[1] ** step) / (1 - ADAM_DECAYS[0] ** step)
        outputs = engine.step({**fixed, **state, "rate": put(unbiased)})
        state = {name: outputs[f"next_{name}"] for name in state}
    return engine.get(state["latent"])


def engecs(engine: Engine, objective: Objective) -> np.ndarray:
    """Algorithm 1 of EnGe-CSNet: the first start to pass the threshold, or else the closest."""
    latents = np.random.default_rng(0).standard_normal((STARTS, LATENTS))
    pictures = engine.generate(search(engine, objective, latents, STEPS))
    return pictures[np.maximum(objective.distances(pictures), THRESHOLD).argmin()]
