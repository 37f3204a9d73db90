"""Faulty calibrations, wrong descriptions and users' own files."""

import csv
import dataclasses
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import Delaunay

from basestation.ect import recordings, scenes
from basestation.ect.api import image_error, reconstruct
from basestation.ect.calibration import Calibration
from basestation.ect.flags import Flag, Health
from basestation.ect.forward import calibration_readings, sensitivity_matrix
from basestation.ect.methods import METHODS
from basestation.ect.outputs import write_readings
from basestation.ect.sensor import PRESETS, even_geometry, pixel_centres
from basestation.ect.sensor_file import as_toml, load_sensor
from basestation.ect.solver import Solver
from basestation.ect.tolerances import as_built
from basestation.ect.water import mean_water
from node.errors import SparsefieldError
from tests.basestation.ect.test_commands import FILES, ect

WALLED = dataclasses.replace(
    PRESETS["circle8"],
    geometry=even_geometry("round", 8, cover=0.7, wall=0.16, wall_permittivity=3),
)


def counts(values):
    return np.round(2000 * values + 300)


def summary(name="s.csv"):
    with Path(name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("state", [0, 1])
@pytest.mark.parametrize(("pair", "value"), [(4, 0), (4, 65535), (10, 65535), (0, 0)])
def test_a_railed_value_in_a_calibration_is_named_and_costs_little(motion, state, pair, value):
    readings, states = counts(motion.noisy()), [counts(motion.empty), counts(motion.full)]
    sound = image_error(motion.truth, reconstruct(readings, "square12", *states).permittivity)
    states[state][pair] = value
    solved = reconstruct(readings, "square12", *states)
    assert (solved.flags == Flag.FILLED).all()
    assert image_error(motion.truth, solved.permittivity).mean() < sound.mean() + 0.6
    (doubt,) = Calibration(motion.sensor, *states).doubts
    assert f"for pair 1-{pair + 2}:" in doubt


@pytest.mark.parametrize("state", [0, 1])
@pytest.mark.parametrize("units", [np.asarray, counts])
def test_an_electrode_that_was_dead_in_a_calibration_is_named(motion, state, units):
    states, its_pairs = [motion.empty, motion.full], (motion.sensor.geometry.pairs == 4).any(axis=1)
    states[state] = np.where(its_pairs, np.random.default_rng(0).normal(0, 1e-3, 66), states[state])
    readings, *states = map(units, (motion.noisy(), *states))
    assert "for electrode 5:" in Calibration(motion.sensor, *states).doubts[0]
    assert (reconstruct(readings, "square12", *states).health[:, 4] == Health.DEAD).all()


@pytest.mark.parametrize("name", PRESETS)
def test_sound_calibrations_of_any_instrument_raise_no_doubt(name):
    sensor, random = PRESETS[name], np.random.default_rng(1)
    built = as_built(sensor, random.uniform(-1, 1, sensor.geometry.electrodes), -1, 1)
    empty, full = calibration_readings(built, rings=32)
    gains = random.uniform(0.5, 2, len(empty))
    for states in (
        (counts(empty), counts(full)),
        (gains * empty, gains * full),
        (0 * empty, full - empty),
        (1024 + 0 * empty, 3072 + 0 * full),
    ):
        assert Calibration(sensor, *states).doubts == []


@pytest.mark.parametrize("name", ["circle8", "soil12"])
@pytest.mark.parametrize("method", ["auto", "lbp"])
@pytest.mark.parametrize("units", [np.asarray, counts])
def test_a_pulled_cable_is_not_an_empty_sensor(name, method, units):
    empty, full = map(units, calibration_readings(PRESETS[name]))
    solved = reconstruct(np.array([empty, 0 * empty]), name, empty, full, method)
    assert list(solved.flags) == [0, Flag.UNUSABLE] and np.isnan(solved.fraction[1])


def test_a_wall_that_is_left_out_is_flagged_by_every_method_and_can_be_fitted(
    record, tmp_path, monkeypatch, caplog
):
    rings = record(WALLED, scenes.annular, [(seed, 0) for seed in range(4)])
    monkeypatch.chdir(rings.write(tmp_path))
    calibration = Calibration(PRESETS["circle8"], rings.empty, rings.full)
    for method in METHODS:
        solved = Solver(PRESETS["circle8"], method).solve_raw(calibration, rings.readings)
        assert (solved.flags & Flag.MISFIT).all()
    assert "would with about a wall of" in caplog.text
    assert ect("fit --sensor circle8 --empty empty.csv --full full.csv --out fitted.toml") == 0
    fitted = load_sensor("fitted.toml").geometry
    assert fitted.wall / fitted.wall_permittivity == pytest.approx(0.16 / 3, rel=0.15)
    assert ect(f"reconstruct {FILES} --sensor fitted.toml --out t.npy --summary s.csv") == 0
    true = (np.nanmean(rings.truth, axis=(1, 2)) - 1) / 2
    assert [float(row["fraction"]) for row in summary()] == pytest.approx(true, abs=0.03)
    assert not any(row["flags"] for row in summary())


@pytest.mark.parametrize("name", ["square12", "soil12"])
def test_a_written_sensor_is_read_as_it_was(tmp_path, name):
    (tmp_path / f"{name}.toml").write_text(as_toml(PRESETS[name]))
    assert load_sensor(tmp_path / f"{name}.toml") == PRESETS[name]


@pytest.mark.parametrize("method", ["lbp", "tikhonov", "landweber", "rsopnmfdr"])
def test_a_linear_method_gets_the_water_of_a_walled_column_right(record, method):
    soil = PRESETS["soil12"]
    damp = record(soil, scenes.uniform, [(seed, 0) for seed in range(6)])
    solved = reconstruct(damp.readings, soil, damp.empty, damp.full, method).permittivity
    assert mean_water(soil, solved) == pytest.approx(mean_water(soil, damp.truth), abs=0.015)


@pytest.mark.parametrize("units", [np.asarray, counts])
@pytest.mark.parametrize("missing", [0, 1])
def test_one_calibration_is_enough_and_is_flagged(motion, units, missing):
    states = [units(motion.empty), units(motion.full)]
    both = reconstruct(units(motion.noisy()), "square12", *states)
    states[missing] = None
    one = reconstruct(units(motion.noisy()), "square12", *states)
    assert (one.flags == Flag.ESTIMATED).all()
    assert one.fraction == pytest.approx(both.fraction, abs=0.01)


def test_a_matrix_over_a_mesh_gives_the_pictures_of_one_over_pixels(tmp_path, record):
    sensor, random = PRESETS["circle8"], np.random.default_rng(0)
    turns = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    inner = random.uniform(-1, 1, (900, 2))
    nodes = np.r_[np.c_[np.cos(turns), np.sin(turns)], inner[np.hypot(*inner.T) < 0.96]]
    mesh, fine = Delaunay(nodes), dataclasses.replace(sensor, grid=128)
    x, y = np.broadcast_arrays(*pixel_centres(128))
    element = mesh.find_simplex(np.c_[x[fine.inside], y[fine.inside]])
    matrix = [
        np.bincount(element + 1, row, mesh.nsimplex + 1)[1:] for row in sensitivity_matrix(fine)
    ]
    np.savetxt(tmp_path / "mesh.txt", np.transpose(matrix), delimiter="\t")
    np.savetxt(tmp_path / "centres.csv", 50 * nodes[mesh.simplices].mean(axis=1) + 7, "%.3f", ",")
    (file := tmp_path / "own.toml").write_text(
        'shape="round"\nelectrodes=8\nsensitivity="mesh.txt"\n'
    )
    with pytest.raises(SparsefieldError, match="give centres"):
        load_sensor(file)
    file.write_text(file.read_text() + 'centres="centres.csv"')
    rods = record(sensor, scenes.rods, [(seed, 0) for seed in range(4)])
    ours, theirs = (
        reconstruct(rods.readings, each, rods.empty, rods.full, "tikhonov").permittivity
        for each in (sensor, file)
    )
    assert image_error(ours, theirs).max() < 4
    (tmp_path / "mesh.txt").write_text("{{3.83*10^-6, 1.2}, {2, 3}}")
    with pytest.raises(SparsefieldError, match="Save it as a table"):
        load_sensor(file)


def test_an_instruments_own_geometry_is_found_from_its_calibrations(record):
    sensor = PRESETS["circle8"]
    built = as_built(sensor, np.random.default_rng(2).uniform(-1, 1, 8), -1, 0)
    rods, solver = record(built, scenes.rods, [(seed, 0) for seed in range(32)]), Solver(sensor)
    calibration = Calibration(sensor, counts(rods.empty), counts(rods.full))
    solved = (
        solver.solve_raw(calibration, counts(rods.readings)),
        solver.solve(rods.normalise(rods.readings)),
    )
    adjusted, plain = (image_error(rods.truth, each.permittivity).mean() for each in solved)
    assert adjusted < 0.93 * plain
    gains = np.random.default_rng(0).normal(1, 0.1, 28)
    assert Calibration(sensor, *(gains * calibration_readings(sensor))).adjustment is None


def test_a_grid_of_128_is_solved(record):
    sensor = dataclasses.replace(PRESETS["circle8"], grid=128)
    rods = record(sensor, scenes.rods, [(1, 0)])
    solved = reconstruct(rods.readings, sensor, rods.empty, rods.full).permittivity
    flat = np.full_like(solved, np.nanmean(rods.truth))
    assert solved.shape == (1, 128, 128)
    assert image_error(rods.truth, solved) < 0.9 * image_error(rods.truth, flat)


def test_a_long_file_takes_no_more_memory_and_keeps_its_times(motion, tmp_path, monkeypatch):
    monkeypatch.chdir(motion.write(tmp_path))
    peaks = []
    for frames in (32, 1280, 6400):
        times = 1.6e9 + np.arange(frames) / 100
        write_readings(
            "readings.csv", motion.sensor, np.resize(motion.readings, (frames, 66)), times
        )
        tracemalloc.start()
        outputs = "--out t.npy --out t.png --summary s.csv --baseline 7"
        assert ect(f"reconstruct {FILES} --sensor square12 --method lbp {outputs}") == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
    change = np.load("t.npy")
    assert change.shape == (6400, 32, 32) and abs(change[7::32]).max() < 1e-5
    assert summary("t.times.csv")[-1]["t"] == summary()[-1]["t"] == "2020-09-13T12:27:43.990+00:00"


def test_a_file_past_the_limit_is_refused_before_it_is_parsed(
    motion, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(motion.write(tmp_path))
    ambiguous = "987;1,234;" * 33
    (tmp_path / "readings.csv").write_text(ambiguous + "\n1" * (recordings.MAX_FRAMES + 2000))
    assert ect(f"reconstruct {FILES} --sensor square12 --out t.npy") == 1
    assert "over 500000 frames" in capsys.readouterr().err
