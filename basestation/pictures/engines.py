"""The two engines of the latent search."""

import importlib.util
import logging
import os
from functools import partial
from typing import Any

import numpy as np

from basestation.pictures.latent_search import Engine
from basestation.pictures.model import FLOAT_SEARCH_STEP, SEARCH_STEP, Model, load_weights
from basestation.pictures.search_matrix import SearchMatrix
from basestation.support.runtime import CUDA, OrtValue
from node.errors import SparsefieldError

log = logging.getLogger(__name__)

BACKENDS = ("onnx", "tf")


class OnnxEngine:
    name = "onnx"

    def __init__(self, model: Model) -> None:
        self._model = model
        self._device = "cuda" if model.provider == CUDA else "cpu"
        # CUDA has no kernel for Φ in eight bits. Format 1 has one graph, which takes Φ as it is.
        two_graphs, on_cpu = model.manifest["format"] > 1, self._device == "cpu"
        self._rounds = two_graphs and on_cpu
        graph = FLOAT_SEARCH_STEP if two_graphs and not on_cpu else SEARCH_STEP
        self._session = model.session(graph)
        self._outputs = [output.name for output in self._session.get_outputs()]

    def put(self, array: np.ndarray) -> OrtValue:
        return OrtValue.ortvalue_from_numpy(array, self._device, 0)

    def put_matrix(self, matrix: SearchMatrix) -> dict[str, OrtValue]:
        arrays = matrix.rounded if self._rounds else {"sensing": matrix.exact}
        return {name: self.put(array) for name, array in arrays.items()}

    def step(self, inputs: dict[str, OrtValue]) -> dict[str, OrtValue]:
        binding = self._session.io_binding()
        for name, value in inputs.items():
            binding.bind_ortvalue_input(name, value)
        for name in self._outputs:
            binding.bind_output(name, self._device)
        self._session.run_with_iobinding(binding)
        return dict(zip(self._outputs, binding.get_outputs(), strict=True))

    def get(self, tensor: OrtValue) -> np.ndarray:
        return tensor.numpy().copy()

    def generate(self, latents: np.ndarray) -> np.ndarray:
        return self._model.run("generator", {"latent": latents})


class TensorFlowEngine:
    name = "tf"

    def __init__(self, model: Model) -> None:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
        os.environ["KERAS_BACKEND"] = "tensorflow"
        import tensorflow as tf

        from basestation.pictures.keras_generator import build_generator, search_step

        self._generator = build_generator()
        load_weights(self._generator, model.folder, "generator")
        self._step = tf.function(
            partial(search_step, self._generator), reduce_retracing=True, autograph=False
        )
        self._to_tensor = tf.convert_to_tensor

    def put(self, array: np.ndarray) -> Any:
        return self._to_tensor(array)

    def put_matrix(self, matrix: SearchMatrix) -> dict[str, Any]:
        return {"sensing": self.put(matrix.exact)}

    def step(self, inputs: dict[str, Any]) -> dict[str, Any]:
        return self._step(inputs)

    def get(self, tensor: Any) -> np.ndarray:
        return tensor.numpy()

    def generate(self, latents: np.ndarray) -> np.ndarray:
        return self._generator(latents).numpy()


def open_engine(model: Model, backend: str) -> Engine:
    """The engine asked for, or TensorFlow if the ONNX gradient graph will not load."""
    if backend not in BACKENDS:
        raise SparsefieldError(f"backend is {backend!r}, but must be onnx or tf")
    if backend == "onnx":
        try:
            return OnnxEngine(model)
        except SparsefieldError as error:
            if not importlib.util.find_spec("tensorflow"):
                advice = 'TensorFlow can take over: pip install ".[tf]"'
                raise SparsefieldError(f"{error}. {advice}") from error
            log.warning("%s. TensorFlow takes over the latent search", error)
    return TensorFlowEngine(model)
