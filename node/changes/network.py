"""Small convolutional networks that give the same whole numbers on every machine.

Weights are whole numbers over a power of two, and small enough that no sum can reach 2²⁴.
"""

import itertools

import numpy as np

from node.changes import tables

ONE = 64
"""What stands for 1 in a network's inputs, hidden values and outputs."""
LIMIT = 2047
"""No input or hidden value is larger."""

_STRIP = 2200  # positions worked on at once, so that they stay in the processor's cache


class Layer:
    """The weights stored under `name`: a row for each output, with its bias at the end."""

    def __init__(self, name: str) -> None:
        stored = tables.arrays()
        rows = stored[name] / (1 << stored[f"{name}.shift"].astype(np.int64))[:, None]
        self.weights = rows[:, :-1].astype(np.float32)
        self.bias = (rows[:, -1:] * ONE).astype(np.float32)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """[inputs, ...] -> [outputs, ...]."""
        total = self.weights @ values.reshape(len(values), -1)
        total += self.bias
        return np.rint(total, out=total).reshape(-1, *values.shape[1:])


@tables.derived
def layer(name: str) -> Layer:
    return Layer(name)


def hidden(name: str, inputs: np.ndarray) -> np.ndarray:
    """h = W·inputs, then h += max(0, 3×3 convolution of h) for each further layer."""
    _, height, width = inputs.shape
    first, rows = layer(f"{name}.in"), max(1, _STRIP // width)
    values = np.zeros((len(first.bias), height + 3, width + 1), np.float32)
    inside = values[:, 1:-2, 1:]
    for top in range(0, height, rows):
        strip = first(inputs[:, top : top + rows].astype(np.float32))
        strip.clip(-LIMIT, LIMIT, out=inside[:, top : top + rows])
    for place in range(_depth(name)):
        _add_convolution(values, f"{name}.{place}", rows)
    return inside


def reach(name: str) -> int:
    """An even number of rows beyond which nothing bears on a result. Inputs take three blurs."""
    return (_depth(name) + 4) // 2 * 2


def _depth(name: str) -> int:
    return next(place for place in itertools.count() if f"{name}.{place}" not in tables.arrays())


@tables.derived
def _by_row(name: str) -> np.ndarray:
    """A 3×3 layer's weights as [3 rows × outputs, 3 columns × inputs]."""
    weights = layer(name).weights
    return np.concatenate(np.split(weights, 3, axis=1))


def _add_convolution(values: np.ndarray, name: str, rows: int) -> None:
    """Work on rows laid end to end, with one zero between them to serve as both their borders."""
    channels, height, pitch = values.shape
    flat, end = values.reshape(channels, -1), (height - 2) * pitch
    waiting = []
    for start in range(pitch, end, rows * pitch):
        stop = min(start + rows * pitch, end)
        around = [flat[:, start - pitch + shift : stop + pitch + shift] for shift in range(3)]
        parts = (_by_row(name) @ np.concatenate(around)).reshape(3, channels, -1)
        total = parts[0, :, : -2 * pitch] + parts[1, :, pitch:-pitch]
        total += parts[2, :, 2 * pitch :]
        total += layer(name).bias
        np.maximum(np.rint(total, out=total), 0, out=total)
        total += flat[:, start + 1 : stop + 1]
        # A strip is written only after the next has read its last row.
        waiting.append((flat[:, start + 1 : stop + 1], total))
        while len(waiting) > (stop < end):
            place, result = waiting.pop(0)
            np.minimum(result, LIMIT, out=place)
    values[:, :, 0] = 0
