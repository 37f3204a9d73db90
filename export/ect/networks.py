"""The two networks: readings to a picture, and a picture to the readings it would give."""

import keras
from keras import layers


def estimator(features: int, pixels: int, width: int) -> keras.Model:
    inputs = keras.Input((features,))
    hidden = _residual_blocks(layers.Dense(width)(inputs), blocks=3)
    hidden = layers.Dense(width, "silu")(hidden)
    return keras.Model(inputs, layers.Dense(pixels, "sigmoid", kernel_initializer="zeros")(hidden))


def predictor(pixels: int, pairs: int, width: int = 96) -> keras.Model:
    """A learned forward model. It is nonlinear, as the sensitivity matrix is not."""
    inputs = keras.Input((pixels,))
    hidden = layers.Dense(width)(layers.Rescaling(0.5, offset=-0.15)(inputs))
    hidden = _residual_blocks(hidden, blocks=2)
    return keras.Model(inputs, layers.Dense(pairs, kernel_initializer="zeros")(hidden))


def _residual_blocks(hidden: keras.KerasTensor, blocks: int) -> keras.KerasTensor:
    width = hidden.shape[-1]
    for _ in range(blocks):
        hidden = hidden + layers.Dense(width)(layers.Dense(width, "silu")(hidden))
    return hidden
