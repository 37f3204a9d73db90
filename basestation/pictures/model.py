"""A picture model's folder. Nothing in it is code."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from basestation.support.runtime import InferenceSession, open_session
from node.errors import SparsefieldError

FORMAT = 2
SHIPPED = Path(__file__).parent.parent / "models" / "pictures"
SHIPPED_BEFORE = ("ecd08dbf2201",)
"""The versions of the models that earlier releases shipped, as stored pictures name them."""
MANIFEST = "model.json"
SPECTRUM = "spectrum.npy"
CHANGE_REFINER = "change_refiner"
SEARCH_STEP = "search_step"
FLOAT_SEARCH_STEP = "float_search_step"


class Model:
    """Opens each network when it is first needed."""

    def __init__(self, folder: Path = SHIPPED, device: str = "auto", threads: int = 1) -> None:
        self.folder, self._device, self._threads = folder, device, threads
        self._sessions: dict[str, InferenceSession] = {}
        try:
            self.manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
            if self.manifest["format"] not in (1, FORMAT):
                raise ValueError(f"its format is {self.manifest['format']}, and this is {FORMAT}")
            self.version = str(self.manifest["version"])
            self.spectrum: np.ndarray = np.load(folder / SPECTRUM).reshape(3, 64, 64)
        except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
            raise SparsefieldError(f"{folder}: not a usable picture model: {error}") from error

    def folder_with(self, network: str) -> Path:
        """Format 1 has no refiner for change frames, so the shipped one stands in."""
        lacking = network == CHANGE_REFINER and self.manifest["format"] == 1
        return SHIPPED if lacking else self.folder

    def session(self, network: str) -> InferenceSession:
        if network not in self._sessions:
            path = self.folder_with(network) / f"{network}.onnx"
            self._sessions[network] = open_session(path, self._device, self._threads)
        return self._sessions[network]

    @property
    def provider(self) -> str:
        """The ONNX Runtime provider that is really in use."""
        opened = list(self._sessions.values()) or [self.session("generator")]
        return opened[-1].get_providers()[0]

    def run(self, network: str, inputs: Mapping[str, np.ndarray]) -> np.ndarray:
        floats = {name: np.asarray(value, np.float32) for name, value in inputs.items()}
        return self.session(network).run(None, floats)[0]


def weights_path(folder: Path, network: str) -> Path:
    return folder / "weights" / f"{network}.npz"


def load_weights(keras_model: Any, folder: Path, network: str) -> None:
    path = weights_path(folder, network)
    try:
        with np.load(path) as saved:
            keras_model.set_weights(list(saved.values()))
    except (OSError, EOFError, ValueError, zipfile.BadZipFile) as error:
        raise SparsefieldError(f"{path}: cannot load the weights: {error}") from error
