"""The manual's soil column, from its description to a network of its own."""

import csv

import numpy as np
import pytest

from basestation.ect.api import image_error
from basestation.ect.sensor_file import load_sensor
from basestation.ect.solver import Solver
from basestation.ect.water import mean_water
from node.errors import SparsefieldError
from tests import examples


def test_one_command_trains_a_network_that_beats_landweber_on_its_own_sensor(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples.write_files("ect.md", "Your own soil column")
    file = tmp_path / "column.toml"
    file.write_text("grid = 12\n" + file.read_text())  # to train quickly
    for line in examples.commands("ect.md", "Your own soil column"):
        examples.run(line)
    sensor, truth = load_sensor(file), np.load("log/truth.npy")
    rows = csv.DictReader((tmp_path / "water.csv").read_text().splitlines())
    water = [float(row["water_content"]) for row in rows]
    assert water == pytest.approx(mean_water(sensor, truth), abs=0.02)

    train, use = examples.commands("ect.md", "A network of your own")
    examples.run(train, "--scenes", 1000, "--steps", 150, "--width", 48)
    examples.run(use)
    ours = image_error(truth, np.load("sharp.npy")).mean()
    examples.run(use, "--method", "landweber")
    assert ours < 0.7 * image_error(truth, np.load("sharp.npy")).mean()
    live = Solver(sensor, model=tmp_path / "column-model").network
    examples.run(train, "--scenes", 1000, "--steps", 10, "--width", 16)
    (worse,) = (tmp_path / "column-model" / "kept").iterdir()
    assert Solver(sensor, model=tmp_path / "column-model").network == live
    assert Solver(sensor, model=worse).network != live
    examples.run(train, "--scenes", 1000, "--steps", 10, "--start", "column-model", "--out", "more")
    examples.run(use, "--model", "more")
    assert image_error(truth, np.load("sharp.npy")).mean() < 1.2 * ours
    with pytest.raises(SparsefieldError, match="contrast"):
        Solver(sensor.between(3.5, 10), model=tmp_path / "column-model")
