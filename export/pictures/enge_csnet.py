"""EnGe-CSNet: a variational encoder E, a generator G and a discriminator D, trained together."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from basestation.pictures.gaussian_prior import TILE_SHAPE
from basestation.pictures.keras_generator import build_generator
from basestation.pictures.latent_search import LATENTS
from export.pictures.fitting import fit, in_bfloat16

Scenes = Callable[[np.random.Generator, int], np.ndarray]
"""Gives that many tiles in [-1, 1]."""

_RATE = 3e-3
_WEIGHT_DECAY = 0.4  # With less, half of G's tanh units saturate.
_LIKENESS = 1500
_LEAST_ERROR = 5  # 40 dB
_BATCH = 32
_JUDGED = 4  # of each batch. D costs more than E and G together, and its terms are the smallest.


def _convolutions(activation: str) -> list[keras.Layer]:
    stack = [layers.Conv2D(width, 5, 2, "same", activation=activation) for width in (16, 32, 64)]
    return [keras.Input(TILE_SHAPE), *stack, layers.Flatten()]


class EnGeCSNet(keras.Model):
    """Gives each picture's loss: one sum, whose gradient for each network is that of its own loss.

    D is held fixed in the terms of E and G, and they in the term of D. Equation 13 is part of
    equation 15, and the rest of 15 does not depend on G.
    """

    def __init__(self) -> None:
        super().__init__(name="enge_csnet")
        self.encoder = keras.Sequential([*_convolutions("relu"), layers.Dense(2 * LATENTS)])
        self.generator = build_generator()
        head = [layers.Dense(32, activation="leaky_relu"), layers.Dense(1)]
        self.discriminator = keras.Sequential([*_convolutions("leaky_relu"), *head])
        self.built = True

    def call(self, inputs: dict[str, Any]) -> Any:
        real = inputs["picture"]
        mean, log_variance = ops.split(self.encoder(real), 2, axis=1)
        latent = mean + ops.exp(log_variance / 2) * inputs["jitter"]
        rebuilt = self.generator(latent)
        terms = 1 + log_variance - ops.exp(log_variance) - ops.square(mean)
        divergence = -ops.sum(terms, axis=1, keepdims=True) / 2  # 14
        # Equation 13's error as a logarithm. As it stands, the latents' cost outweighs it on a
        # site's pictures, and half of them fall out of use.
        likeness = _LIKENESS * ops.log(_squared_norm(rebuilt - real) + _LEAST_ERROR)
        contest = self._contest(real[:_JUDGED], rebuilt[:_JUDGED], inputs["drawn"][:_JUDGED])
        return likeness + _squared_norm(latent) + divergence + ops.mean(contest)  # 15

    def _contest(self, real: Any, rebuilt: Any, drawn: Any) -> Any:
        """The terms that D has a part in."""
        invented, real_logit = self.generator(drawn), self.discriminator(real)
        invented_logit = self.discriminator(ops.stop_gradient(invented))
        telling = ops.softplus(-real_logit) + ops.softplus(invented_logit)  # 11
        fooling = ops.softplus(-self._judge(invented))  # 12
        verdicts = ops.sigmoid(self._judge(rebuilt)) - ops.stop_gradient(ops.sigmoid(real_logit))
        return telling + fooling + _squared_norm(verdicts)  # the last is the rest of 13

    def learn(self, scenes: Scenes, minutes: float, checkpoint: Path) -> int:
        """As `fitting.fit`."""
        with in_bfloat16():
            batches = partial(draw_batch, scenes)
            return fit(
                self, lambda _, loss: loss, batches, minutes, _RATE, checkpoint, _WEIGHT_DECAY
            )

    def encode(self, pictures: Any) -> Any:
        return self.encoder(pictures)[:, :LATENTS]

    def _judge(self, pictures: Any) -> Any:
        fixed = [ops.stop_gradient(weight) for weight in self.discriminator.trainable_variables]
        return self.discriminator.stateless_call(fixed, [], pictures)[0]


def _squared_norm(batch: Any) -> Any:
    return ops.sum(ops.square(batch), axis=tuple(range(1, len(batch.shape))))[:, None]


def draw_batch(
    scenes: Scenes, rng: np.random.Generator
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    jitter, drawn = rng.standard_normal((2, _BATCH, LATENTS), np.float32)
    inputs = {"picture": scenes(rng, _BATCH), "jitter": jitter, "drawn": drawn}
    return inputs, np.zeros((_BATCH, 1), np.float32)
