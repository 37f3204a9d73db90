"""What both refiners are made of: the colour-DCT and a small U-Net, in Keras."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from node.sensing.spectrum import COLOUR

WIDTHS = (32, 48, 64)

_COLOUR = COLOUR.astype(np.float32)


def analyse(pictures: Any, down: Any, across: Any) -> Any:
    """As `node.sensing.spectrum.analyse`, given the two DCT matrices."""
    planes = ops.transpose(ops.matmul(pictures, _COLOUR.T), (0, 3, 1, 2))
    return ops.matmul(down, ops.matmul(planes, ops.transpose(across)))


def synthesise(coefficients: Any, down: Any, across: Any) -> Any:
    planes = ops.matmul(ops.transpose(down), ops.matmul(coefficients, across))
    return ops.matmul(ops.transpose(planes, (0, 2, 3, 1)), _COLOUR)


def empty_state(pictures: Any) -> Any:
    return ops.tile(ops.zeros_like(pictures[:, ::2, ::2, :1]), (1, 1, 1, WIDTHS[0]))


def build_unet(planes: int, context: int) -> keras.Model:
    """(pictures [h, w, planes], state [h/2, w/2, 32], context) -> (change [h, w, 3], state).

    It works at half, quarter and eighth resolution, so sides are multiples of 8.
    """
    inputs = [
        keras.Input((None, None, planes)),
        keras.Input((None, None, WIDTHS[0])),
        keras.Input((context,)),
    ]
    pictures, state, facts = inputs
    facts = layers.Dense(48, activation="silu")(facts)
    quiet = keras.initializers.VarianceScaling(0.1)

    def block(features: Any) -> Any:
        width = features.shape[-1]
        shift = layers.Reshape((1, 1, width))(layers.Dense(width, kernel_initializer=quiet)(facts))
        inner = layers.Conv2D(width, 3, padding="same")(features)
        # The product lets local activity scale a filter, which is most of what a prior does here.
        gate = ops.tanh(layers.Conv2D(width, 1)(ops.relu(inner + shift)))
        return features + layers.Conv2D(width, 1, kernel_initializer=quiet)(inner * gate)

    half = layers.Conv2D(WIDTHS[0], 4, 2, "same")(pictures) + 0.5 * state
    quarter = block(layers.Conv2D(WIDTHS[1], 2, 2)(half))
    eighth = block(block(layers.Conv2D(WIDTHS[2], 2, 2)(quarter)))
    quarter = block(quarter + layers.Conv2DTranspose(WIDTHS[1], 2, 2)(eighth))
    half = block(half + layers.Conv2DTranspose(WIDTHS[0], 2, 2)(quarter))
    change = layers.Conv2DTranspose(3, 4, 2, "same", kernel_initializer="zeros")(half)
    return keras.Model(inputs, [0.3 * change, half])
