"""The turns and mirrors that leave both a sensor and its pixel grid as they were.

Each frame is turned so that its material lies towards one corner before a network sees it, and
the picture is turned back. The network then has up to eight times fewer scenes to learn.
"""

import numpy as np

from basestation.ect.sensor import Geometry, Sensor, turn


class Symmetry:
    """Row g of `electrodes`, `pairs` and `pixels` indexes a frame's values to give its image g."""

    def __init__(self, sensor: Sensor) -> None:
        geometry = sensor.geometry
        pair_of = np.zeros((geometry.electrodes,) * 2, int)
        pair_of[tuple(geometry.pairs.T)] = np.arange(len(geometry.pairs))
        pair_of += pair_of.T
        pixel_of = np.cumsum(sensor.inside).reshape(sensor.inside.shape) - 1
        found = []
        for mirror in (1, -1):
            for quarters in range(4):
                source = _source_electrodes(geometry, mirror, quarters)
                if source is not None:
                    pixels = np.rot90(pixel_of[::mirror], quarters)[sensor.inside]
                    found.append((source, pair_of[tuple(source[geometry.pairs].T)], pixels))
        self.electrodes, self.pairs, self.pixels = map(np.array, zip(*found, strict=True))
        self.pairs_back, self.pixels_back = np.argsort(self.pairs), np.argsort(self.pixels)

        towards = np.cos(np.radians(np.array(geometry.angles) - 22.5))[geometry.pairs].sum(axis=1)
        self._scores = towards[self.pairs_back].T.astype(np.float32)

    def choose(self, readings: np.ndarray) -> np.ndarray:
        """For each frame, the image whose readings lean most towards the chosen corner."""
        return (readings @ self._scores).argmax(axis=1)


def permute(values: np.ndarray, table: np.ndarray, images: np.ndarray) -> np.ndarray:
    """Row k of `values`, indexed by `table[images[k]]`."""
    if len(images) == 1:
        return values.take(table[images[0]], axis=1)
    result = np.empty_like(values)
    for image in np.unique(images):
        rows = images == image
        result[rows] = values[rows].take(table[image], axis=1)
    return result


def _source_electrodes(geometry: Geometry, mirror: int, quarters: int) -> np.ndarray | None:
    """The electrode that this mirror and turn bring to each place, if they all land on one."""
    angles, widths = np.array(geometry.angles), np.array(geometry.widths)
    apart = np.abs(turn(angles[:, None] - (mirror * angles + 90 * quarters)))
    source = apart.argmin(axis=1)
    fits = apart.min(axis=1).max() < 1e-6 and np.allclose(widths[source], widths)
    return source if fits else None
