"""EnGe-CSNet's generator and one step of the search over its latent space, in TensorFlow.

`export` trains this generator and writes this step to ONNX. The station imports the module only
to fall back on it.
"""

from typing import Any

import keras
from keras import layers

from basestation.pictures.latent_search import ADAM_DECAYS, LATENTS

_WIDTHS = (128, 64, 32, 16, 3)


def build_generator() -> keras.Model:
    """G: [batch, 100] -> [batch, 64, 64, 3] in [-1, 1]."""
    return keras.Sequential(
        [
            keras.Input((LATENTS,)),
            layers.Dense(4 * 4 * _WIDTHS[0], activation="tanh"),
            layers.Reshape((4, 4, _WIDTHS[0])),
            *(layers.Conv2DTranspose(n, 5, 2, "same", activation="tanh") for n in _WIDTHS[1:]),
        ],
        name="generator",
    )


def search_step(generator: keras.Model, inputs: dict[str, Any]) -> dict[str, Any]:
    """One Adam step on Σ w·(r² + β|r|) + α‖z‖², where r = ΦG(z) − y.

    Only the generator is taped. The loss's own gradient is written out, because TensorFlow's has
    operators that ONNX lacks.
    """
    import tensorflow as tf

    latent, sensing = inputs["latent"], inputs["sensing"]
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(latent)
        picture = tf.reshape(generator(latent), (-1, sensing.shape[1]))
    residual = tf.matmul(picture, sensing, transpose_b=True) - inputs["measured"]
    pull = inputs["weights"] * (2 * residual + inputs["beta"] * tf.sign(residual))
    gradient = tape.gradient(picture, latent, output_gradients=pull @ sensing)
    gradient += 2 * inputs["alpha"] * latent
    mean = ADAM_DECAYS[0] * inputs["mean"] + (1 - ADAM_DECAYS[0]) * gradient
    square = ADAM_DECAYS[1] * inputs["square"] + (1 - ADAM_DECAYS[1]) * gradient * gradient
    return {
        "next_latent": latent - inputs["rate"] * mean / (tf.sqrt(square) + 1e-7),
        "next_mean": mean,
        "next_square": square,
    }
