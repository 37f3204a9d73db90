import dataclasses

import numpy as np
import pytest

from basestation.ect import scenes
from basestation.ect.api import image_error, reconstruct
from basestation.ect.flags import Flag, Health
from basestation.ect.forward import calibration_readings
from basestation.ect.methods import METHODS
from basestation.ect.model import SHIPPED
from basestation.ect.quick_model import QuickModel
from basestation.ect.recordings import read_calibration, read_readings
from basestation.ect.sensor import PRESETS, even_geometry
from basestation.ect.simulation import simulate, snapshots
from basestation.ect.solver import Solver
from basestation.ect.water import mean_water, topp, water_content
from benchmarks.ect_quality import WithoutCleaning, WithoutCorrection
from benchmarks.ect_scenes import UNLIKE
from node.errors import SparsefieldError


@pytest.fixture(scope="module")
def auto():
    return Solver(PRESETS["square12"])


def error(solver, recording, readings):
    estimate = solver.solve(recording.normalise(readings)).permittivity
    return image_error(recording.truth, estimate).mean()


@pytest.mark.parametrize(
    ("name", "files", "limit"),
    [
        ("square12", "rods discs stratified annular bubbles", 5),
        ("square12", "paper", 7),
        ("circle8", "rod", 9),
        ("circle12", "rod", 7),
        ("circle16", "rod", 7),
    ],
)
def test_the_reference_scenes_are_recovered(shared_data, name, files, limit):
    sensor, folder, errors = PRESETS[name], shared_data / "ect" / name, []
    calibration = read_calibration(sensor, folder / "empty.csv", folder / "full.csv")
    for scene in files.split():
        readings = calibration.normalise(read_readings(folder / f"{scene}.csv", sensor).values)
        readings += np.random.default_rng(0).normal(0, 0.01, readings.shape)
        truth = np.load(folder / f"{scene}_truth.npy")
        estimate = Solver(sensor).solve(readings).permittivity
        assert (np.isnan(estimate) == np.isnan(truth)).all()
        errors.append(image_error(truth, estimate).mean())
    assert np.mean(errors) < limit


@pytest.mark.parametrize("method", METHODS)
def test_every_method_beats_a_flat_picture(motion, method):
    solved = reconstruct(motion.noisy(), "square12", motion.empty, motion.full, method)
    flat = np.full_like(motion.truth, motion.truth.mean())
    ours, guess = (image_error(motion.truth, p).mean() for p in (solved.permittivity, flat))
    assert ours < guess
    true_fraction = (motion.truth.mean(axis=(1, 2)) - 1) / 1.6
    assert solved.fraction == pytest.approx(true_fraction, abs=0.01 if method == "auto" else 0.15)


def test_a_dead_electrode_is_named_and_made_up_for(auto, motion):
    readings = motion.noisy(dead=[5])
    solved = auto.solve(motion.normalise(readings))
    assert (solved.health == Health.DEAD * (np.arange(12) == 4)).all()
    assert (solved.flags == Flag.FILLED).all()
    assert error(auto, motion, readings) < error(auto, motion, motion.noisy()) + 2.5


def test_an_electrode_that_sticks_is_named_from_then_on(auto, motion):
    readings, its_pairs = motion.noisy(), (motion.sensor.geometry.pairs == 2).any(axis=1)
    readings[10:, its_pairs] = readings[10, its_pairs]
    health = auto.solve(motion.normalise(readings)).health
    assert (health[10:, 2] == Health.STUCK).all() and np.count_nonzero(health) == 22


def test_a_still_scene_without_noise_has_no_stuck_electrode(auto, motion):
    assert not auto.solve(motion.normalise(motion.readings[[0] * 20])).health.any()


def test_wild_and_missing_readings_cost_little(auto, motion):
    readings = motion.noisy(wild=0.03)
    readings[3, 7], readings[9, 60] = np.nan, np.inf
    assert error(auto, motion, readings) < error(auto, motion, motion.noisy()) + 0.5


def test_the_window_takes_out_noise_and_leaves_unrelated_frames_alone(auto, motion, record):
    plain = Solver(motion.sensor, WithoutCleaning)
    noisy = motion.noisy(0.05)
    assert error(auto, motion, noisy) < 0.85 * error(plain, motion, noisy)
    stills = record(motion.sensor, scenes.rods, [(seed, 0) for seed in range(32)])
    assert error(auto, stills, stills.noisy()) < 1.03 * error(plain, stills, stills.noisy())


def test_history_helps_a_single_frame(auto, motion):
    readings = motion.normalise(motion.noisy(0.05))
    alone = [auto.solve(readings[k : k + 1]).permittivity for k in range(16, 32)]
    helped = [auto.solve(readings[k : k + 1], readings[:k]).permittivity for k in range(16, 32)]
    errors = [image_error(motion.truth[16:], np.vstack(each)).mean() for each in (alone, helped)]
    assert errors[1] < errors[0]


def test_a_frame_that_is_mostly_missing_is_not_guessed(auto, motion):
    readings = motion.normalise(motion.noisy())
    readings[4, :50] = np.nan
    solved = auto.solve(readings)
    assert list(np.flatnonzero(np.isnan(solved.fraction))) == [4]
    assert solved.flags[4] & Flag.UNUSABLE


@pytest.mark.parametrize("family", UNLIKE)
def test_unlike_shapes_come_out_no_worse_than_by_landweber(auto, record, family):
    odd = record(auto.sensor, family, [(seed, 0) for seed in range(900, 906)])
    baseline = error(Solver(auto.sensor, "landweber"), odd, odd.noisy())
    assert error(auto, odd, odd.noisy()) <= baseline


def test_the_correction_mends_unlike_shapes_and_leaves_plain_flows_alone(auto, motion, record):
    plain = Solver(auto.sensor, WithoutCorrection)
    odd = record(
        auto.sensor,
        lambda c: c.ellipse(0.3, 5) ^ c.ellipse(0.3, 5) ^ c.disc(0.4),
        [(seed, 0) for seed in range(40)],
    )
    assert error(auto, odd, odd.noisy(0.003)) < 0.96 * error(plain, odd, odd.noisy(0.003))
    assert error(auto, motion, motion.noisy()) < 1.01 * error(plain, motion, motion.noisy())


@pytest.mark.parametrize("frames", [1, 40])
@pytest.mark.parametrize("name", ["circle8", "soil12"])
def test_the_quick_model_and_its_derivative_follow_the_fine_one(name, frames):
    sensor, random = PRESETS[name], np.random.default_rng(0)
    model, fill = QuickModel(sensor), 0.1 + 0.8 * snapshots(sensor, frames + 1)[1:]
    readings, derivatives = model.linearised(fill)
    empty, full = calibration_readings(sensor)
    fine = simulate(sensor, np.nan_to_num(sensor.to_pictures(fill[:1]), nan=1))[0][0]
    assert readings[0] == pytest.approx((fine - empty) / (full - empty), abs=0.03)
    nudge = 0.02 * random.random(fill.shape[1], np.float32)
    change = (model.readings(fill + nudge) - model.readings(fill - nudge))[0] / 2
    assert nudge @ next(derivatives) == pytest.approx(change, abs=0.05 * abs(change).max())


def test_a_network_is_used_only_for_what_it_was_trained_on(caplog):
    circle = PRESETS["circle12"]
    assert Solver(circle.between(2, 6)).network == Solver(circle).network is not None
    assert not caplog.text
    assert Solver(circle.between(1, 8)).network is None
    assert "no network is trained" in caplog.text
    with pytest.raises(SparsefieldError, match=r"trained for a contrast of 3\.0, not 8"):
        Solver(circle.between(1, 8), model=SHIPPED / "circle12")
    turned = dataclasses.replace(circle, geometry=even_geometry("round", 12, first=90))
    with pytest.raises(SparsefieldError, match="other electrode angles"):
        Solver(turned, model=SHIPPED / "circle12")


def test_without_a_network_auto_still_makes_up_for_faults(record):
    sensor = PRESETS["square12"].between(1, 2)
    flow = record(sensor, scenes.bubbles, [(3, k / 100) for k in range(16)])
    faulty = flow.noisy(wild=0.03, dead=[1])
    assert error(Solver(sensor), flow, faulty) < 0.7 * error(
        Solver(sensor, "tikhonov"), flow, faulty
    )


def test_a_walled_column_without_a_network_still_gets_its_water_right(record):
    wall = even_geometry("round", 8, wall=0.06, wall_permittivity=3.2)
    column = dataclasses.replace(PRESETS["soil12"], geometry=wall, grid=16)
    wetting = record(column, scenes.smooth, [(seed, 0) for seed in range(12)])
    solved = Solver(column).solve(wetting.normalise(wetting.noisy(0.003))).permittivity
    assert np.abs(mean_water(column, solved) - mean_water(column, wetting.truth)).mean() < 0.008


def test_soil_water_is_measured_and_readings_past_the_calibration_are_flagged(record):
    soil = PRESETS["soil12"]
    solver = Solver(soil)
    fronts = record(soil, scenes.front, [(seed, 0) for seed in range(12)])
    solved = solver.solve(fronts.normalise(fronts.noisy(0.003)))
    true_water = mean_water(soil, fronts.truth)
    assert mean_water(soil, solved.permittivity) == pytest.approx(true_water, abs=0.015)
    assert not (solved.flags & Flag.OUTSIDE).any()
    flooded = record(soil, lambda c: np.full((8, 8), 1.3), [(0, 0)])
    assert solver.solve(flooded.normalise(flooded.readings)).flags[0] & Flag.OUTSIDE


def test_water_follows_topp_or_the_users_curve():
    assert topp(np.array([3.0, 25.0])) == pytest.approx([0.0298, 0.4004], abs=1e-4)
    peat = dataclasses.replace(PRESETS["soil12"], water_curve=((3, 0.1), (23, 0.6)))
    assert water_content(peat, np.array([13.0])) == pytest.approx([0.35])
