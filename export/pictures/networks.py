"""All the networks of a picture model, to and from its folder."""

import dataclasses
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np

from basestation.pictures import change_inputs
from basestation.pictures.gaussian_prior import Operator, refiner_inputs
from basestation.pictures.keras_generator import search_step
from basestation.pictures.latent_search import LATENTS
from basestation.pictures.model import (
    FLOAT_SEARCH_STEP,
    SEARCH_STEP,
    SPECTRUM,
    Model,
    load_weights,
    weights_path,
)
from basestation.pictures.quality import to_bytes
from basestation.pictures.scene import Scene
from basestation.pictures.shaped import observe
from basestation.pictures.shaped_inputs import transforms
from export.pictures.change_refiner import ChangeRefiner
from export.pictures.dense_refiner import DenseRefiner
from export.pictures.enge_csnet import EnGeCSNet
from export.pictures.quick_search_step import write_quick_step
from export.pictures.shaped_refiner import ShapedRefiner
from node import changes
from node.encoder import Encoder
from node.packet import parse
from node.sensing import dense
from node.settings import Sensing


@dataclasses.dataclass
class Networks:
    spectrum: np.ndarray

    def __post_init__(self) -> None:
        self.enge_csnet = EnGeCSNet()
        self.dense_refiner = DenseRefiner(self.spectrum)
        self.shaped_refiner = ShapedRefiner()
        self.change_refiner = ChangeRefiner()

    @classmethod
    def load(cls, folder: Path) -> "Networks":
        model = Model(folder)
        networks = cls(model.spectrum)
        for name, network in (networks._generative() | networks._refiners()).items():
            load_weights(network, model.folder_with(name), name)
        return networks

    def save(self, folder: Path, pictures: np.ndarray) -> None:
        """Write the weights and the ONNX files, checking each on `pictures` in [-1, 1]."""
        self.save_generator(folder, pictures)
        _save_weights(folder, self._refiners())
        np.save(folder / SPECTRUM, self.spectrum)
        self._export_refiners(folder, pictures, self._some_operator())

    def save_generator(self, folder: Path, pictures: np.ndarray) -> None:
        """As `save`, for EnGe-CSNet's three networks alone."""
        _save_weights(folder, self._generative())
        self._export_generator(folder, pictures, self._some_operator())

    def _some_operator(self) -> Operator:
        return Operator.build(dense.matrix_rows(1, 0, 200).astype(np.float32), self.spectrum)

    def _generative(self) -> dict[str, keras.Model]:
        return {
            "encoder": self.enge_csnet.encoder,
            "generator": self.enge_csnet.generator,
            "discriminator": self.enge_csnet.discriminator,
        }

    def _refiners(self) -> dict[str, keras.Model]:
        return {
            "dense_refiner": self.dense_refiner,
            "shaped_refiner": self.shaped_refiner,
            "change_refiner": self.change_refiner,
        }

    def _export_generator(self, folder: Path, pictures: np.ndarray, operator: Operator) -> None:
        generator, encode = self.enge_csnet.generator, self.enge_csnet.encode
        latent = np.random.default_rng(0).standard_normal((len(pictures), LATENTS))
        _write(folder / "encoder.onnx", lambda x: encode(x["picture"]), {"picture": pictures})
        _write(folder / "generator.onnx", lambda x: generator(x["latent"]), {"latent": latent})
        rows = len(operator.sensing)
        step = {"latent": latent, "mean": latent / 9, "square": latent**2}
        step |= {"sensing": operator.sensing, "measured": operator.measure(pictures)[0]}
        step |= {"weights": np.full(rows, 1 / rows)}
        step |= dict.fromkeys(("alpha", "beta", "rate"), np.array(0.1))
        step = {name: np.asarray(value, np.float32) for name, value in step.items()}
        _write(exact := folder / f"{FLOAT_SEARCH_STEP}.onnx", partial(search_step, generator), step)
        write_quick_step(exact, folder / f"{SEARCH_STEP}.onnx", step)

    def _export_refiners(self, folder: Path, pictures: np.ndarray, operator: Operator) -> None:
        means = pictures.mean(axis=(1, 2))
        centred = pictures - means[:, None, None]
        inputs, _ = refiner_inputs(operator, operator.measure(centred), means, centred / 2)
        by_rows = {"measured": [0, 1], "residual": [0, 1], "eigenvectors": [0, 1]}
        _write(folder / "dense_refiner.onnx", self.dense_refiner.call, inputs, by_rows)

        # An odd size, so that the check covers the padding too.
        sensing = Sensing(bytes=100, size=(50, 37))
        first, second = to_bytes(pictures[:2, :37, :50])
        packets = Encoder(sensing).encode(first)
        estimate, _ = observe([parse(packet) for packet in packets], Scene(sensing.size))
        by_size = {"planes": [1, 2], "freedom": [2, 3], "down": [0, 1], "across": [0, 1]}
        by_size |= {"context": [], "axes": []}  # Frames come one at a time.
        inputs = estimate.inputs | transforms(sensing.size)
        _write(folder / "shaped_refiner.onnx", self.shaped_refiner.call, inputs, by_size)

        references = {0: changes.encode(first, 0, {}, 1, 100)[1]}
        decoded = changes.decode(changes.encode(second, 1, references, 1, 100)[0], 1, references)
        inputs = {
            name: each[None] for name, each in change_inputs.refiner_inputs(decoded, 9).items()
        }
        by_size = {"pictures": [0, 1, 2], "map": [0, 1, 2]}
        _write(folder / "change_refiner.onnx", self.change_refiner.call, inputs, by_size)


def _save_weights(folder: Path, networks: dict[str, keras.Model]) -> None:
    from export.onnx_files import round_to_half

    for name, network in networks.items():
        round_to_half(network)
        path = weights_path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, *(weight.astype(np.float16) for weight in network.get_weights()))


def _write(
    path: Path,
    function: Callable[[dict[str, Any]], Any],
    example: dict[str, np.ndarray],
    dynamic: dict[str, list[int]] | None = None,
) -> None:
    """Export a function of named tensors. Their first axes vary, unless `dynamic` says more."""
    from export.onnx_files import write_checked

    write_checked(
        lambda *tensors: function(dict(zip(example, tensors, strict=True))),
        {name: np.asarray(value, np.float32) for name, value in example.items()},
        path,
        {name: [0] for name in example} | (dynamic or {}),
    )
