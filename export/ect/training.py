"""From a sensor's description to a model folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np

from basestation.ect.features import Features
from basestation.ect.model import CARD, ESTIMATOR, PREDICTOR, Model
from basestation.ect.prior import ReadingPrior
from basestation.ect.sensor import Sensor
from basestation.ect.simulation import training_set
from export.ect import batches, fitting, networks


@dataclass(frozen=True)
class Trained:
    features: Features
    estimator: keras.Model
    predictor: keras.Model
    record: dict[str, Any]


def train(
    sensor: Sensor, scenes: int, steps: int, width: int, seed: int = 0, start: Path | None = None
) -> Trained:
    """Fit both networks to simulated scenes, or else only the estimator of the model in `start`."""
    keras.utils.set_random_seed(seed)
    earlier = Model(start, sensor) if start else None
    readings, fills = training_set(sensor, scenes, varied=True)
    features = Features(sensor, earlier.prior if earlier else ReadingPrior.of(readings))
    random = np.random.default_rng(seed)
    predictor = networks.predictor(fills.shape[1], readings.shape[1])
    record: dict[str, Any] = {"scenes": scenes, "steps": steps, "seed": seed}
    if start:
        weights = networks.read_weights(start / ESTIMATOR)
        width = len(weights[1])
        estimator = networks.estimator(features.count, fills.shape[1], width)
        estimator.set_weights(weights)
        predictor.set_weights(networks.read_weights(start / PREDICTOR))
        record["start"] = json.loads((start / CARD).read_bytes())["training"]
    else:
        estimator = networks.estimator(features.count, fills.shape[1], width)
        described = slice(scenes // 2)
        data = batches.predictor_batches(features, readings[described], fills[described], random)
        record["reading_error"] = fitting.fit(
            predictor, data, fitting.reading_error, min(steps, 2000), "predictor"
        )
    data = batches.estimator_batches(features, readings, fills, random)
    loss = fitting.image_error(sensor.low, sensor.high)
    rate = fitting.RATE / 2 if start else fitting.RATE
    record["image_error"] = fitting.fit(estimator, data, loss, steps, "estimator", rate)
    return Trained(features, estimator, predictor, record | {"width": width})
