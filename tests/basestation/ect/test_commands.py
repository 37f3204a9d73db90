import csv

import numpy as np
import pytest
from PIL import Image

from basestation.cli import main
from basestation.ect.api import image_error
from tests import examples


def ect(line):
    return main(["ect", *line.split()])


FILES = "readings.csv --empty empty.csv --full full.csv"


def test_simulated_soil_is_reconstructed_in_every_format(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    assert ect("simulate --sensor soil12 --scene front --frames 3 --dead 2 --out .") == 0
    outputs = "--out a/t.npy --out a/t.csv --out a/t.png --out a/t.gif --summary a/summary.csv"
    line = f"ect reconstruct {FILES} --sensor soil12 --low 3 --high 25 {outputs}"
    done = command("sparsefield", *line.split())
    assert "electrode 2 is dead in 3 of 3 frames" in done.stderr

    pictures = np.load("a/t.npy")
    assert pictures.shape == (3, 32, 32) and np.isnan(pictures).sum() == 3 * 212
    assert image_error(np.load("truth.npy"), pictures).mean() < 12
    table = np.loadtxt("a/t.csv", delimiter=",", skiprows=1)
    assert table == pytest.approx(pictures.reshape(3, -1), rel=1e-4, nan_ok=True)
    with Image.open("a/t.gif") as animation, Image.open("a/t.png") as sheet:
        assert animation.n_frames == 3 and sheet.width > 2 * animation.width
    rows = list(csv.DictReader((tmp_path / "a/summary.csv").read_text().splitlines()))
    assert [(row["t"], row["dead"]) for row in rows] == [("0", "2"), ("0.01", "2"), ("0.02", "2")]

    assert (
        ect(f"reconstruct {FILES} --sensor soil12 --quantity water --baseline 0 --out d.npy") == 0
    )
    gained = [float(row["water_ml"]) - float(rows[0]["water_ml"]) for row in rows]
    assert np.nanmean(np.load("d.npy"), axis=(1, 2)) * 785.4 == pytest.approx(gained, abs=0.05)


def test_the_manuals_examples_run_and_ones_own_basis_beats_the_general_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for heading in ("Capacitance tomography", "A basis of your own"):
        for line in examples.commands("ect.md", heading):
            examples.run(line)
    names = {}
    exec(*examples.blocks("ect.md", "python", "Python"), names)
    assert names["result"].permittivity == pytest.approx(np.load("tomograms.npy"), abs=1e-3)

    assert (tmp_path / "basis.png").is_file() and np.load("basis.npy").shape == (12, 32, 32)
    monkeypatch.chdir("sim")
    assert ect(f"reconstruct {FILES} --sensor square12 --method rsopnmfdr --out t.npy") == 0
    own, general = (np.load(name) for name in ("../on-basis.npy", "t.npy"))
    truth = np.load("truth.npy")
    assert image_error(truth, own).mean() < image_error(truth, general).mean()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--sensor circle8", "the header names 66 pairs, but a row holds 28 or 56"),
        ("--sensor hexagon", "no such file, nor one of square12"),
        ("--empty full.csv --full empty.csv", "swapped"),
        ("--full empty.csv", "equal"),
        ("--low 3 --high 1", "high above it"),
        ("--out readings.csv", "overwrite an input"),
        ("--out t.jpg", "must end in"),
        ("--normalisation series", "choose another method"),
        ("--baseline 99", "from 0 to 31"),
        ("--model .", "model.json"),
    ],
)
def test_a_mistake_is_explained(tmp_path, monkeypatch, capsys, motion, options, message):
    monkeypatch.chdir(motion.write(tmp_path))
    assert ect(f"reconstruct {FILES} --sensor square12 --out t.npy {options}") == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "t.npy").exists()
