"""Writing trained networks as the folder that `basestation.ect.model` reads."""

import json
from pathlib import Path

import numpy as np

from basestation.ect import model
from basestation.ect.simulation import general_basis
from export.ect.training import Trained
from export.onnx_files import round_to_half, write_checked


def write_model(trained: Trained, folder: Path) -> None:
    sensor, prior = trained.features.sensor, trained.features.prior
    for network, name, file in (
        (trained.estimator, "features", model.ESTIMATOR),
        (trained.predictor, "fill", model.PREDICTOR),
    ):
        round_to_half(network)
        example = np.random.default_rng(0).random((3, network.input_shape[1]), np.float32)
        write_checked(network, {name: example}, folder / file, {name: [0]})
    np.savez_compressed(
        folder / model.ARRAYS,
        mean=prior.mean,
        covariance=prior.covariance.astype(np.float32),
        basis=general_basis(sensor).astype(np.float16),
    )
    card = {
        "format": model.FORMAT,
        "name": sensor.name,
        "low": sensor.low,
        "high": sensor.high,
        "sensor": model.describe(sensor),
        "training": trained.record,
    }
    (folder / model.CARD).write_text(json.dumps(card, indent=1) + "\n")
