"""The training loop."""

from collections.abc import Callable

import keras
import tensorflow as tf
from tqdm import trange

from export.ect.batches import Batches
from export.ect.soap import Soap

RATE = 3e-3

Loss = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


def fit(
    model: keras.Model, batches: Batches, loss: Loss, steps: int, name: str, rate: float = RATE
) -> float:
    """Train in place, and return the mean loss of the last steps."""
    weights = [weight.value for weight in model.trainable_weights]
    optimiser = Soap(weights)
    refresh = tf.function(optimiser.refresh)

    @tf.function
    def step(inputs: tf.Tensor, target: tf.Tensor, rate: tf.Tensor, observe: bool) -> tf.Tensor:
        with tf.GradientTape() as tape:
            value = loss(tf.cast(target, tf.float32), model(tf.cast(inputs, tf.float32)))
        gradients = tape.gradient(value, weights)
        if observe:
            optimiser.observe(gradients)
        optimiser.apply(gradients, rate)
        return value

    losses = []
    progress = trange(steps, desc=name, disable=None)
    for k in progress:
        schedule = min((k + 1) / 50, 1 - k / steps)
        losses.append(float(step(*next(batches), tf.constant(rate * schedule), k % 4 == 0)))
        if k % (10 if k < 100 else 50) == 4:
            refresh()
            progress.set_postfix(loss=f"{losses[-1]:.4f}")
    recent = losses[-50:]
    return sum(recent) / len(recent)


def image_error(low: float, high: float) -> Loss:
    """Eq 42 on permittivity. Fill past `high` counts as `high`, the most a picture can show."""

    def loss(fill: tf.Tensor, estimate: tf.Tensor) -> tf.Tensor:
        fill = tf.minimum(fill, 1.0)
        return tf.reduce_mean(_length(estimate - fill) / _length(fill + low / (high - low)))

    return loss


def reading_error(readings: tf.Tensor, predicted: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(_length(predicted - readings))


def _length(rows: tf.Tensor) -> tf.Tensor:
    """The root mean square of each row, rounded off near zero so that it has a gradient."""
    return tf.sqrt(tf.reduce_mean(tf.square(rows), axis=1) + 1e-5)
