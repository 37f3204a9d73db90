"""EnGe-CSNet: a variational encoder E, a generator G and a discriminator D, trained together."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from basestation.pictures.gaussian_prior import TILE_SHAPE
from basestation.pictures.keras_generator import build_generator
from basestation.pictures.latent_search import LATENTS
from export.pictures.collection import Collection

_BATCH = 32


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
        rebuilt, invented = self.generator(latent), self.generator(inputs["drawn"])
        real_logit = self.discriminator(real)
        invented_logit = self.discriminator(ops.stop_gradient(invented))
        telling = ops.softplus(-real_logit) + ops.softplus(invented_logit)  # 11
        fooling = ops.softplus(-self._judge(invented))  # 12
        verdicts = ops.sigmoid(self._judge(rebuilt)) - ops.stop_gradient(ops.sigmoid(real_logit))
        likeness = _squared_norm(rebuilt - real) + _squared_norm(verdicts)  # 13
        terms = 1 + log_variance - ops.exp(log_variance) - ops.square(mean)
        divergence = -ops.sum(terms, axis=1, keepdims=True) / 2  # 14
        return telling + fooling + (likeness + _squared_norm(latent) + divergence)  # 15

    def encode(self, pictures: Any) -> Any:
        return self.encoder(pictures)[:, :LATENTS]

    def _judge(self, pictures: Any) -> Any:
        fixed = [ops.stop_gradient(weight) for weight in self.discriminator.trainable_variables]
        return self.discriminator.stateless_call(fixed, [], pictures)[0]


def _squared_norm(batch: Any) -> Any:
    return ops.sum(ops.square(batch), axis=tuple(range(1, len(batch.shape))))[:, None]


def own_loss(_: Any, loss: Any) -> Any:
    return loss


def draw_batch(
    pictures: Collection, rng: np.random.Generator
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    # No crops or turns: the generator is at its best when it learns a site just as it is seen.
    jitter, drawn = rng.standard_normal((2, _BATCH, LATENTS), np.float32)
    inputs = {"picture": pictures.draw(rng, _BATCH, varied=False), "jitter": jitter, "drawn": drawn}
    return inputs, np.zeros((_BATCH, 1), np.float32)
