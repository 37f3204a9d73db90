"""From a sensor's description to a model folder."""

from dataclasses import dataclass

import keras
import numpy as np

from basestation.ect.features import Features
from basestation.ect.prior import ReadingPrior
from basestation.ect.sensor import Sensor
from export.ect import batches, fitting, networks


@dataclass(frozen=True)
class Trained:
    features: Features
    estimator: keras.Model
    predictor: keras.Model
    record: dict[str, float]


def train(
    sensor: Sensor, readings: np.ndarray, fills: np.ndarray, steps: int, width: int, seed: int = 0
) -> Trained:
    """Fit both networks to a `simulation.training_set`."""
    keras.utils.set_random_seed(seed)
    features = Features(sensor, ReadingPrior.of(readings))
    data = (features, readings, fills, np.random.default_rng(seed))
    estimator = networks.estimator(features.count, fills.shape[1], width)
    predictor = networks.predictor(fills.shape[1], readings.shape[1])
    image_error = fitting.image_error(sensor.low, sensor.high)
    record = {
        "scenes": len(readings),
        "steps": steps,
        "width": width,
        "seed": seed,
        "image_error": fitting.fit(
            estimator, batches.estimator_batches(*data), image_error, steps, "estimator"
        ),
        "reading_error": fitting.fit(
            predictor,
            batches.predictor_batches(*data),
            fitting.reading_error,
            min(steps, 2000),
            "predictor",
        ),
    }
    return Trained(features, estimator, predictor, record)
