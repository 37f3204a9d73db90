"""The change refiner: a U-Net that adds detail, and blends in the prediction and the mean."""

from typing import Any

import keras
from keras import layers, ops

from basestation.pictures.change_inputs import LEVELS
from basestation.pictures.model import CHANGE_REFINER

_WIDTHS = (32, 64, 96)
_VIEWS = 4  # the picture's own fine detail, and how each of the other three differs from it
_FACTS = 4
_LARGEST = 6  # in errors: no view gets past this, however odd the scene


class ChangeRefiner(keras.Model):
    """Takes `change_inputs.refiner_inputs`. Gives what to add, in units of the true error."""

    def __init__(self) -> None:
        super().__init__(name=CHANGE_REFINER, dtype="float32")
        self.unet = _build_unet()
        self.built = True

    def call(self, inputs: dict[str, Any]) -> Any:
        picture, prediction, mean, rough = ops.split(inputs["pictures"], 4, axis=-1)
        error, step, depth = ops.split(inputs["facts"], 3, axis=-1)
        unit = error + 1
        fine = 2 * (picture - ops.average_pool(picture, 3, 1, "same"))
        views = ops.concatenate(
            [fine, prediction - picture, mean - picture, 3 * (rough - picture)], axis=-1
        )
        views /= ops.reshape(unit, (-1, 1, 1, 1)) + ops.abs(views) / _LARGEST
        facts = [
            ops.log(unit) - 2.3,
            ops.log(step / unit) - 2,
            depth / 5,
            ops.minimum(depth, 2) - 1,
        ]
        planes = ops.concatenate([picture / 64 - 2, views], axis=-1)
        outputs = self.unet([planes, ops.sqrt(inputs["map"]), ops.concatenate(facts, axis=1)])
        outputs = ops.cast(outputs, "float32")
        change = outputs[..., :3]
        for view in range(_VIEWS):
            change += 0.5 * outputs[..., 3 + view : 4 + view] * views[..., 3 * view : 3 * view + 3]
        return 0.3 * change


def _build_unet() -> keras.Model:
    """Plain residual blocks, which a processor runs fastest, at half, quarter and eighth size."""
    inputs = [
        keras.Input((None, None, 3 + 3 * _VIEWS)),
        keras.Input((None, None, 4 * LEVELS)),
        keras.Input((_FACTS,)),
    ]
    planes, classes, facts = inputs
    facts = layers.Dense(32, activation="silu")(facts)
    quiet = keras.initializers.VarianceScaling(0.1)

    def told(features: Any) -> Any:
        width = features.shape[-1]
        shift = layers.Dense(width, kernel_initializer=quiet)(facts)
        return features + layers.Reshape((1, 1, width))(shift)

    def blocks(features: Any, count: int) -> Any:
        width = features.shape[-1]
        for _ in range(count):
            inner = layers.Conv2D(width, 3, padding="same", activation="relu")(features)
            features += layers.Conv2D(width, 3, padding="same", kernel_initializer=quiet)(inner)
        return features

    half = blocks(told(layers.Conv2D(_WIDTHS[0], 4, 2, "same")(planes)), 1)
    quarter = layers.Conv2D(_WIDTHS[1], 2, 2)(half) + layers.Conv2D(_WIDTHS[1], 1)(classes)
    quarter = blocks(told(quarter), 2)
    eighth = blocks(layers.Conv2D(_WIDTHS[2], 2, 2)(quarter), 2)
    quarter = blocks(quarter + layers.Conv2DTranspose(_WIDTHS[1], 2, 2)(eighth), 2)
    half = blocks(half + layers.Conv2DTranspose(_WIDTHS[0], 2, 2)(quarter), 1)
    outputs = layers.Conv2DTranspose(3 + _VIEWS, 4, 2, "same", kernel_initializer="zeros")(half)
    return keras.Model(inputs, outputs)
