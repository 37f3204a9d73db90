"""The network that cleans a picture before it becomes a reference."""

import numpy as np

from node.changes import network
from node.changes.forecast import Setting, class_inputs, size_of, stack
from node.changes.planes import UNIT, blur, extend

STRENGTHS = np.array([0, 5, 8, 11], np.float32) / 8


def inputs(
    planes: np.ndarray,
    guess: np.ndarray,
    mean: np.ndarray,
    classes: list[np.ndarray],
    setting: Setting,
) -> np.ndarray:
    """At half the size: what is in each 2×2 square of the picture, and how that came about."""
    squares = fold(planes)
    shape = squares.shape[2:]
    smooth = blur(np.rint(squares.sum(axis=1) / 4))
    # Errors are spread over many pixels, so each is small beside a step.
    fine = setting.scaled(4 * (squares - smooth[:, None])).reshape(12, *shape)
    changed = setting.scaled(4 * fold(planes - guess)).reshape(12, *shape)
    unusual = setting.scaled(4 * fold(planes[:1] - mean[None]))[0]
    return stack(
        [
            fine,
            changed,
            unusual,
            size_of(np.stack([np.abs(part[:4]).max(axis=0) for part in (fine, changed, unusual)])),
            np.rint(smooth / (4 * UNIT)),
            class_inputs(classes[0], 2, shape),
            class_inputs(classes[1], 4, shape),
            *setting.constants(),
        ],
        shape,
    )


def correction(seen: np.ndarray, shape: tuple[int, ...], setting: Setting) -> np.ndarray:
    """What the network would add to the planes, from the `inputs` that it has `seen`."""
    outputs = network.layer("polish.out")(network.hidden("polish", seen))
    squares = setting.unscaled(outputs / 8).reshape(3, 2, 2, *seen.shape[1:])
    planes = np.empty((3, 2 * seen.shape[1], 2 * seen.shape[2]), np.float32)
    for row, column in np.ndindex(2, 2):
        planes[:, row::2, column::2] = squares[:, row, column]
    return planes[:, : shape[0], : shape[1]]


def fold(planes: np.ndarray) -> np.ndarray:
    """[planes, height, width] -> [planes, 4, half height, half width]."""
    height, width = (-(-side // 2) for side in planes.shape[1:])
    squares = extend(planes, (2 * height, 2 * width)).reshape(-1, height, 2, width, 2)
    return squares.transpose(0, 2, 4, 1, 3).reshape(-1, 4, height, width)
