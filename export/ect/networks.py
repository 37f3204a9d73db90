"""The two networks: readings to a picture, and a picture to the readings it would give."""

from pathlib import Path

import keras
import numpy as np
import onnx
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


def read_weights(path: Path) -> list[np.ndarray]:
    """Of either network as it was exported, in the order that `set_weights` takes."""
    graph = onnx.load(path, format="protobuf", load_external_data=False).graph
    tensors = {t.name.removesuffix("/half"): t for t in graph.initializer}
    biases = {node.input[0]: node.input[1] for node in graph.node if node.op_type == "Add"}
    products = [node for node in graph.node if node.op_type == "MatMul"]
    names = [name for node in products for name in (node.input[1], biases[node.output[0]])]
    return [onnx.numpy_helper.to_array(tensors[name]) for name in names]


def _residual_blocks(hidden: keras.KerasTensor, blocks: int) -> keras.KerasTensor:
    width = hidden.shape[-1]
    for _ in range(blocks):
        hidden = hidden + layers.Dense(width)(layers.Dense(width, "silu")(hidden))
    return hidden
