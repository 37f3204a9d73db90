"""The shaped refiner: a U-Net that may change each band only as far as that band is unknown."""

from typing import Any

import keras
import numpy as np
from keras import ops

from export.pictures import layers

STAGES = 2

_CONTEXT = 9


class ShapedRefiner(keras.Model):
    """Takes a linear estimate's inputs and its `transforms`, and gives the estimate's error."""

    def __init__(self) -> None:
        super().__init__(name="shaped_refiner")
        self.unet = layers.build_unet(12, _CONTEXT + STAGES)
        self.built = True

    def call(self, inputs: dict[str, Any]) -> Any:
        planes, axes = inputs["planes"], inputs["axes"]
        transforms = inputs["down"], inputs["across"]
        correction = ops.zeros_like(planes[..., :3])
        state = layers.empty_state(planes)
        for stage in range(STAGES):
            which = ops.ones_like(axes[:, 0, :1]) * np.eye(STAGES, dtype=np.float32)[stage]
            context = ops.concatenate([inputs["context"], which], axis=1)
            change, state = self.unet([ops.concatenate([planes, correction], -1), state, context])
            free = _turn(axes, layers.analyse(change, *transforms)) * inputs["freedom"]
            correction += layers.synthesise(_turn(ops.swapaxes(axes, 1, 2), free), *transforms)
        return correction


def _turn(axes: Any, coefficients: Any) -> Any:
    shape = ops.shape(coefficients)
    return ops.reshape(ops.matmul(axes, ops.reshape(coefficients, (shape[0], 3, -1))), shape)
