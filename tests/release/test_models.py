"""The models that a release trained give today's programs the same results."""

import json

import numpy as np

from basestation.ect.api import image_error
from basestation.pictures import Decoder
from node.encoder import Encoder
from node.settings import Sensing
from tests import examples
from tests.release.old_site import PICTURES, quality, write_photos
from tests.release.reports import TOLERANCE_DB


def test_a_picture_model_decodes_and_is_trained_on(release, today, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photos = write_photos(tmp_path / "photos", PICTURES[:8])
    release.run("sparsefield-export", "train", photos, "--out", "model", "--minutes", 0)
    version = json.loads((tmp_path / "model/model.json").read_text())["version"]
    assert Decoder(tmp_path / "model").model_version == version

    for name, sensing, method in (
        ("shaped", "--bytes=222", "auto"),
        ("dense", "--ratio=50", "auto"),
        ("searched", "--ratio=50", "engecs"),
    ):
        release.run("sparsefield-node", "measure", min(photos.iterdir()), "--out", name, sensing)
        line = ["sparsefield", "reconstruct", name, "--model", "model", "--method", method]
        release.run(*line, "--out", f"{name}-old")
        examples.run(line, "--out", f"{name}-new")
        (old,), (new,) = (quality(tmp_path / f"{name}-{age}") for age in ("old", "new"))
        assert new > old - TOLERANCE_DB

    packets = Encoder(Sensing(size=(64, 64), changes=True)).encode(np.asarray(PICTURES[0]))
    assert (Decoder("model").decode(packets).picture == Decoder().decode(packets).picture).all()

    today.run(
        "sparsefield-export", "train", photos, "--model", "model", "--out", "on", "--minutes", 0
    )
    assert json.loads((tmp_path / "on/model.json").read_text())["started_from"] == version


def test_a_sensors_model_gives_its_own_tomograms(release, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sensor = ("--sensor", "circle8")
    least = ("--scenes", 1000, "--steps", 10, "--width", 16)
    release.run("sparsefield-export", "ect", *sensor, *least, "--out", "model")
    release.run("sparsefield", "ect", "simulate", *sensor, "--frames", 4, "--out", ".")
    files = ("readings.csv", "--empty", "empty.csv", "--full", "full.csv")
    line = ["sparsefield", "ect", "reconstruct", *files, *sensor]
    release.run(*line, "--model", "model", "--out", "old.npy")
    examples.run(line, "--model", "model", "--out", "new.npy")
    examples.run(line, "--out", "shipped.npy")
    old, new, shipped = (np.load(f"{name}.npy") for name in ("old", "new", "shipped"))
    # Today's correction mends much of so poor a network's pictures.
    assert np.nanmean(abs(new - shipped)) > 0.05
    truth = np.load("truth.npy")
    assert image_error(truth, new).mean() <= image_error(truth, old).mean()
