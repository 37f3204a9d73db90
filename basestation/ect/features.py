"""What the estimating network is given, in training and at the station alike."""

import numpy as np

from basestation.ect.prior import ReadingPrior
from basestation.ect.sensor import Sensor
from basestation.ect.symmetry import Symmetry, permute


class Features:
    def __init__(self, sensor: Sensor, prior: ReadingPrior) -> None:
        self.sensor, self.prior, self.symmetry = sensor, prior, Symmetry(sensor)
        self.count = len(sensor.geometry.pairs) + sensor.geometry.electrodes

    def of(self, readings: np.ndarray, faulty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turned and whitened readings beside the faulty electrodes, and each frame's turn."""
        images = self.symmetry.choose(readings)
        whitened = self.prior.whiten(permute(readings, self.symmetry.pairs, images))
        flags = permute(faulty, self.symmetry.electrodes, images)
        return np.concatenate([whitened, flags], 1, dtype=np.float32), images
