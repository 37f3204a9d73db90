"""The network that cleans a picture before it becomes a reference."""

import dataclasses

import numpy as np

from node.changes import colour_axes, network
from node.changes.colour_axes import turn
from node.changes.forecast import Setting, class_inputs, size_of, stack
from node.changes.planes import UNIT, blur, extend, from_colours
from node.changes.strips import in_strips

STRENGTHS = np.array([0, 5, 8, 11], np.float32) / 8
OUTPUT_SCALE = 8
"""The network's outputs are so many times too large, as errors are small beside a step."""


@dataclasses.dataclass(frozen=True)
class Polish:
    correction: np.ndarray
    """What the network would add to the planes."""
    inputs: np.ndarray
    """What it saw last, for fitting it."""
    axes: np.ndarray
    """The colour axes of that."""


def polish(
    rough: np.ndarray,
    guess: np.ndarray,
    usual: np.ndarray,
    classes: list[np.ndarray],
    setting: Setting,
) -> Polish:
    """`rough` and `guess` are uint8 [3, height, width], and `usual` is the mean's brightness."""
    inputs = axes = np.empty(0)

    def work(told: np.ndarray, rough: np.ndarray, guess: np.ndarray, usual: np.ndarray) -> list:
        nonlocal inputs, axes
        inputs, axes = _inputs(from_colours(rough), guess, usual, told, setting)
        height, width = told.shape[1:]
        outputs = network.layer("polish.out")(network.hidden("polish", inputs))
        squares = turn(
            axes, setting.unscaled(outputs / OUTPUT_SCALE).reshape(3, 4, height, width), -1
        )
        correction = np.empty((3, 2 * height, 2 * width), np.float32)
        for corner in range(4):
            correction[:, corner // 2 :: 2, corner % 2 :: 2] = squares[:, corner]
        return [correction]

    _, height, width = rough.shape
    shape = -(-height // 2), -(-width // 2)
    told = np.concatenate([class_inputs(classes[0], 2, shape), class_inputs(classes[1], 4, shape)])
    (correction,) = in_strips(work, [told, rough, guess, usual], network.reach("polish"))
    return Polish(correction[:, :height, :width], inputs, axes)


def _inputs(
    planes: np.ndarray,
    guess: np.ndarray,
    usual: np.ndarray,
    told: np.ndarray,
    setting: Setting,
) -> tuple[np.ndarray, np.ndarray]:
    """The network works at half the size, on 2×2 squares."""
    fine = fold(planes)
    shape = fine.shape[2:]
    smooth = blur(np.rint(fine.sum(axis=1) / 4))
    fine = setting.scaled(4 * (fine - smooth[:, None]))
    axes = colour_axes.fit(fine.swapaxes(0, 1))
    fine = turn(axes, fine).reshape(12, *shape).astype(np.int16)
    changed = turn(axes, setting.scaled(4 * fold(planes - from_colours(guess))))
    changed = changed.reshape(12, *shape).astype(np.int16)
    unusual = setting.scaled(4 * fold(planes[:1] - usual))[0]
    sizes = [np.abs(part[:4]).max(axis=0) for part in (fine, changed, unusual)]
    parts = [
        *(fine, changed, unusual, size_of(np.array(sizes, np.float32))),
        np.rint(smooth / (4 * UNIT)),
        told,
    ]
    return stack([*parts, *setting.constants()], shape), axes


def fold(planes: np.ndarray) -> np.ndarray:
    """[planes, height, width] -> [planes, 4, half height, half width]."""
    height, width = (-(-side // 2) for side in planes.shape[1:])
    squares = extend(planes, (2 * height, 2 * width)).reshape(-1, height, 2, width, 2)
    return squares.transpose(0, 2, 4, 1, 3).reshape(-1, 4, height, width)
