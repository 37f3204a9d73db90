"""A model folder: the networks and statistics trained for one sensor and one pair of materials."""

import hashlib
import json
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from basestation.ect.features import Features
from basestation.ect.prior import ReadingPrior
from basestation.ect.sensor import PRESETS, Sensor
from basestation.ect.symmetry import permute
from basestation.support.runtime import open_session
from node.errors import SparsefieldError

FORMAT = 1
SHIPPED = Path(__file__).parent.parent / "models" / "ect"
CARD, ARRAYS, ESTIMATOR, PREDICTOR = "model.json", "arrays.npz", "estimator.onnx", "predictor.onnx"
# A ratio of permittivities may differ by this much from the one trained on.
_TOLERANCE = 0.03


class Model:
    def __init__(self, folder: Path, sensor: Sensor) -> None:
        if difference := mismatch(folder, sensor):
            raise SparsefieldError(
                f"{folder}: the network was trained for {difference}. "
                "Train one for this sensor with: sparsefield-export ect"
            )
        try:
            with np.load(folder / ARRAYS) as arrays:
                self.prior = ReadingPrior(arrays["mean"], arrays["covariance"])
                self.basis = arrays["basis"].astype(np.float32)
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise SparsefieldError(f"{folder / ARRAYS}: it is damaged: {error}") from None
        self.version = hashlib.sha256((folder / ESTIMATOR).read_bytes()).hexdigest()[:12]
        self._features = Features(sensor, self.prior)
        self._estimator = open_session(folder / ESTIMATOR, "cpu")
        self._predictor = open_session(folder / PREDICTOR, "cpu")

    def estimate(self, readings: np.ndarray, faulty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The fill [frames, pixels inside], and the readings that such a fill would give."""
        features, images = self._features.of(readings, faulty)
        (fill,) = self._estimator.run(None, {"features": features})
        (predicted,) = self._predictor.run(None, {"fill": fill})
        symmetry = self._features.symmetry
        return (
            permute(fill, symmetry.pixels_back, images),
            permute(predicted, symmetry.pairs_back, images),
        )


def shipped_for(sensor: Sensor) -> Path | None:
    """The shipped model that fits, by what the sensor is and not by its name."""
    return next((SHIPPED / n for n in PRESETS if not mismatch(SHIPPED / n, sensor)), None)


def describe(sensor: Sensor) -> dict[str, Any]:
    """All that a network depends on. Scaling every permittivity alike changes no reading."""
    geometry = asdict(sensor.geometry)
    for layer in ("wall", "screen"):
        geometry[f"{layer}_permittivity"] *= bool(geometry[layer]) / sensor.low
    return {**geometry, "grid": sensor.grid, "contrast": sensor.high / sensor.low}


def mismatch(folder: Path, sensor: Sensor) -> str | None:
    """How the model in `folder` differs from `sensor`, or None if it fits."""
    if sensor.sensitivity is not None:
        return "the forward model, not for a loaded sensitivity matrix"
    try:
        card = json.loads((folder / CARD).read_bytes())
        if card["format"] != FORMAT:
            raise SparsefieldError(f"{folder}: format {card['format']} needs a newer sparsefield")
        for key, ours in describe(sensor).items():
            theirs = card["sensor"][key]
            if not _same(key, ours, theirs):
                name = key.replace("_", " ")
                if np.ndim(ours):
                    return f"other electrode {name}"
                return f"a {name} of {theirs}, not {ours}"
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise SparsefieldError(f"{folder / CARD}: it is not a model card: {error}") from None
    return None


def _same(key: str, ours: Any, theirs: Any) -> bool:
    if isinstance(ours, str) or np.shape(ours) != np.shape(theirs):
        return ours == theirs
    relative = _TOLERANCE if key.endswith(("contrast", "permittivity")) else 1e-4
    return np.allclose(ours, theirs, rtol=relative, atol=1e-6)
