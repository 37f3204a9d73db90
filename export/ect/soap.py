"""SOAP (Vyas and others, 2024): Adam in the eigenbasis of each weight matrix's gradients."""

import tensorflow as tf

_LARGEST_SIDE = 512
_MOMENTUM, _DECAY = 0.95, 0.98


class Soap:
    """Call `apply` on every step, `observe` on some of them, and `refresh` now and then."""

    def __init__(self, weights: list[tf.Variable]) -> None:
        self._slots = [_Slot(weight) for weight in weights]
        self._steps = tf.Variable(0.0)

    def observe(self, gradients: list[tf.Tensor]) -> None:
        for slot, gradient in zip(self._slots, gradients, strict=True):
            for axis, spread in slot.spreads.items():
                outer = tf.matmul(gradient, gradient, transpose_a=axis == 1, transpose_b=axis == 0)
                spread.assign(0.95 * spread + outer)

    def refresh(self) -> None:
        for slot in self._slots:
            momentum = slot.rotate(slot.momentum, back=True)
            for axis, spread in slot.spreads.items():
                slot.bases[axis].assign(tf.linalg.eigh(spread)[1])
            slot.momentum.assign(slot.rotate(momentum))

    def apply(self, gradients: list[tf.Tensor], rate: tf.Tensor) -> None:
        steps = self._steps.assign_add(1)
        rate *= tf.sqrt(1 - _DECAY**steps) / (1 - _MOMENTUM**steps)
        for slot, gradient in zip(self._slots, gradients, strict=True):
            rotated = slot.rotate(gradient)
            momentum = slot.momentum.assign_add((1 - _MOMENTUM) * (rotated - slot.momentum))
            power = slot.power.assign_add((1 - _DECAY) * (tf.square(rotated) - slot.power))
            direction = slot.rotate(momentum * tf.math.rsqrt(power + 1e-20), back=True)
            slot.weight.assign_sub(rate * direction)


class _Slot:
    def __init__(self, weight: tf.Variable) -> None:
        self.weight = weight
        self.momentum, self.power = (tf.Variable(tf.zeros(weight.shape)) for _ in range(2))
        sides = dict(enumerate(weight.shape)) if len(weight.shape) == 2 else {}
        sides = {axis: side for axis, side in sides.items() if side <= _LARGEST_SIDE}
        self.spreads = {axis: tf.Variable(tf.zeros((side, side))) for axis, side in sides.items()}
        self.bases = {axis: tf.Variable(tf.eye(side)) for axis, side in sides.items()}

    def rotate(self, matrix: tf.Tensor, back: bool = False) -> tf.Tensor:
        if 0 in self.bases:
            matrix = tf.matmul(self.bases[0], matrix, transpose_a=not back)
        if 1 in self.bases:
            matrix = tf.matmul(matrix, self.bases[1], transpose_b=back)
        return matrix
