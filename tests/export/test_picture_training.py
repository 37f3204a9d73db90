import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from basestation.pictures import Decoder
from basestation.pictures.link import over_link
from basestation.pictures.model import SHIPPED
from basestation.pictures.quality import to_bytes
from export import onnx_files
from export.going_live import draft_in, go_live
from export.pictures import enge_csnet, layers
from export.pictures.collection import Collection
from export.pictures.fitting import fit
from export.pictures.training import train
from node.errors import SparsefieldError
from node.sensing import spectrum
from node.settings import Sensing
from tests import examples
from tests.processes import Station, wait_for
from tests.scenes import time_lapse, unrelated
from tests.wire import Sender, envelope_of


def collection(*folders):
    return Collection([[Image.fromarray(picture) for picture in folder] for folder in folders])


@pytest.mark.timeout(600)
def test_the_manuals_training_gives_a_model_that_a_running_station_takes_up(
    tmp_path, monkeypatch, command, capsys
):
    monkeypatch.chdir(tmp_path)
    originals, out = Path("bed-1/originals"), Path("bed-1-model")
    originals.mkdir(parents=True)
    for day, picture in enumerate(time_lapse(10), 11):
        Image.fromarray(picture).save(originals / f"202405{day}T120000Z.png")
    shutil.copytree(SHIPPED, out)
    examples.write_files("training.md", "Using it")
    (training,) = examples.commands("training.md", "Training a picture model")
    rebuild, listing, drop = examples.commands("training.md", "Using it")

    def models():
        wait_for(lambda: not station.count("frames WHERE state = 0"), "the frames to be solved")
        return [model for (model,) in station.query("SELECT model FROM pictures")]

    with Station(tmp_path, "--config", "station.toml", "--workers", 1) as station:
        with Sender(station.broker, "bed-1") as node:
            node.deliver(envelope_of(0))
        (shipped,) = models()
        printed = command(*training, "--minutes", 0.01).stdout
        manifest = json.loads((out / "model.json").read_text())
        examples.run(rebuild)
        assert models() == [manifest["version"]] != [manifest["started_from"]] == [shipped]
    assert "from 2024-05-2" in printed and "before" in printed and "time-lapse" in printed
    assert "finished on those days" in printed and "finishing" in manifest["steps"]
    assert min(manifest["steps"].values()) >= 1 and not list(out.glob(".*"))
    assert Decoder(out / "previous").model_version == shipped
    for sensing in (Sensing(ratio=20), Sensing(bytes=222)):
        assert next(over_link(Decoder(out), time_lapse(1), sensing)).psnr > 24

    (table,) = Path("data/earlier").glob("*/bed-1/pictures.csv")
    examples.run(listing)
    assert shipped in table.read_text() and "bed-1" in capsys.readouterr().out
    examples.run(drop)
    assert not table.exists()


def test_a_worse_model_is_kept_but_does_not_go_live(tmp_path):
    out = shutil.copytree(SHIPPED, tmp_path / "model")
    report = train(collection(time_lapse(10)), out, None, [0] * 4)
    assert report.folder.parent == out / "kept" and not (out / "previous").exists()
    assert Decoder(out).model_version == Decoder().model_version
    assert Decoder(report.folder).model_version != Decoder().model_version


def test_no_model_is_lost_however_often_a_folder_is_trained_again(tmp_path):
    for name in "abcd":
        with draft_in(tmp_path) as draft:
            (draft / "model.json").write_text(name)
            go_live(draft, tmp_path)
    cards = {path.read_text(): path.parent for path in tmp_path.rglob("model.json")}
    assert sorted(cards) == list("abcd")
    assert cards["d"] == tmp_path and cards["c"] == tmp_path / "previous"


def test_too_few_pictures_are_refused(tmp_path, command):
    Image.fromarray(unrelated(0)).save(tmp_path / "only.png")
    done = command("sparsefield-export", "train", tmp_path, "--out", tmp_path / "model", status=1)
    assert "found 1 pictures" in done.stderr


def test_training_resumes_from_its_checkpoint(tmp_path):
    def batches(rng):
        inputs = rng.normal(size=(8, 3)).astype("f4")
        return inputs, inputs.sum(axis=1, keepdims=True)

    def run(minutes):
        model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)])
        return fit(
            model, "mse", batches, minutes, 0.05, tmp_path / "saved.npz"
        ), model.get_weights()

    steps, weights = run(0.005)
    again, restored = run(0.005)
    assert again == steps and (restored[0] == weights[0]).all()
    assert run(np.load(tmp_path / "saved.npz")["seconds"] / 60 + 0.005)[0] > steps


def test_the_discriminator_learns_from_equation_11_alone():
    model = enge_csnet.EnGeCSNet()
    inputs, _ = enge_csnet.draw_batch(collection(time_lapse(4)).scenes, np.random.default_rng(0))
    inputs = {name: batch[:4] for name, batch in inputs.items()}  # as many as it judges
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


def test_a_fixed_cameras_scenes_are_learnt_as_they_are_and_others_are_varied():
    for pictures, as_they_are in (time_lapse(10), True), (list(map(unrelated, range(9))), False):
        scenes = to_bytes(collection(pictures).scenes(np.random.default_rng(0), 20))
        known = [any((scene == picture).all() for picture in pictures) for scene in scenes]
        assert all(known) == as_they_are


def test_time_lapses_are_told_from_unrelated_pictures():
    pictures = collection(time_lapse(10), [unrelated(seed) for seed in range(9)])
    assert [len(folder) for folder in pictures.time_lapses()] == [10]
