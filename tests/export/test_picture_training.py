import json

import keras
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from basestation.pictures import Decoder
from basestation.pictures.link import over_link
from export import onnx_files
from export.pictures import enge_csnet, layers
from export.pictures.collection import Collection
from export.pictures.fitting import fit
from node.errors import SparsefieldError
from node.sensing import spectrum
from node.settings import Sensing
from tests.scenes import time_lapse, unrelated


def collection(*folders):
    return Collection([[Image.fromarray(picture) for picture in folder] for folder in folders])


@pytest.mark.timeout(600)
def test_training_on_a_folder_gives_a_model_that_decodes(tmp_path, command):
    for frame, picture in enumerate(time_lapse(12)):
        Image.fromarray(picture).save(tmp_path / f"{frame:02d}.png")
    out = tmp_path / "model"
    done = command("sparsefield-export", "train", tmp_path, "--out", out, "--minutes", 0.01)
    manifest, shipped = json.loads((out / "model.json").read_text()), Decoder().model_version
    assert "before" in done.stdout and min(manifest["steps"].values()) >= 1
    assert manifest["started_from"] == shipped != manifest["version"]
    for sensing in (Sensing(ratio=20), Sensing(bytes=222)):
        assert next(over_link(Decoder(out), time_lapse(1), sensing)).psnr > 24


def test_too_few_pictures_are_refused(tmp_path, command):
    done = command("sparsefield-export", "train", tmp_path, "--out", tmp_path / "model", status=1)
    assert "found 0 pictures" in done.stderr


def test_training_resumes_from_its_checkpoint(tmp_path):
    def batches(rng):
        inputs = rng.normal(size=(8, 3)).astype("f4")
        return inputs, inputs.sum(axis=1, keepdims=True)

    def train(minutes):
        model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)])
        return fit(
            model, "mse", batches, minutes, 0.05, tmp_path / "saved.npz"
        ), model.get_weights()

    steps, weights = train(0.005)
    again, restored = train(0.005)
    assert again == steps and (restored[0] == weights[0]).all()
    assert train(np.load(tmp_path / "saved.npz")["seconds"] / 60 + 0.005)[0] > steps


def test_the_discriminator_learns_from_equation_11_alone():
    model = enge_csnet.EnGeCSNet()
    inputs, _ = enge_csnet.draw_batch(collection(time_lapse(4)), np.random.default_rng(0))
    judge = model.discriminator
    with tf.GradientTape(persistent=True) as tape:
        summed = model(inputs)
        real, invented = judge(inputs["picture"]), judge(model.generator(inputs["drawn"]))
        own = -tf.math.log(tf.sigmoid(real)) - tf.math.log(1 - tf.sigmoid(invented))
    kernel = judge.trainable_variables[0]
    assert np.allclose(tape.gradient(summed, kernel), tape.gradient(own, kernel), atol=1e-4)


def test_the_keras_spectrum_is_the_nodes():
    pictures = np.random.default_rng(0).normal(size=(2, 16, 24, 3)).astype("f4")
    matrices = [spectrum.dct_matrix(side, pictures.dtype) for side in (16, 24)]
    coefficients = layers.analyse(pictures, *matrices)
    assert np.allclose(coefficients, spectrum.analyse(pictures), atol=1e-4)
    assert np.allclose(layers.synthesise(coefficients, *matrices), pictures, atol=1e-4)


def test_a_graph_that_disagrees_with_tensorflow_is_not_kept(tmp_path):
    def random(x):
        return x + tf.random.uniform((4,))

    with pytest.raises(SparsefieldError, match="disagrees with TensorFlow"):
        onnx_files.write_checked(random, {"x": np.ones(4, "f4")}, tmp_path / "graph.onnx", {})
    assert not list(tmp_path.iterdir())


def test_time_lapses_are_told_from_unrelated_pictures():
    pictures = collection(time_lapse(10), [unrelated(seed) for seed in range(9)])
    assert [len(folder) for folder in pictures.time_lapses()] == [10]
