import numpy as np
import pytest
from scipy.io import savemat

from basestation.ect.api import reconstruct
from basestation.ect.calibration import Calibration, arrange
from basestation.ect.forward import sensitivity_matrix
from basestation.ect.model import shipped_for
from basestation.ect.recordings import read_readings
from basestation.ect.sensor import PRESETS
from basestation.ect.sensor_file import load_sensor
from node.errors import SparsefieldError
from node.protocol.pairs import cyclic_order, upper_order

ROUND = 'shape = "round"\nelectrodes = 12\n'
BY_SECOND = sorted(upper_order(12), key=lambda pair: pair[::-1])


def in_order(readings, order):
    return readings[..., [upper_order(12).index(tuple(sorted(pair))) for pair in order]]


def sensor_from(folder, text):
    (folder / "sensor.toml").write_text(text)
    return load_sensor(folder / "sensor.toml")


@pytest.mark.parametrize("form", ["npy", "transposed", "mat", "cyclic", "named", "column"])
def test_every_form_of_file_gives_the_same_readings(tmp_path, motion, form):
    readings = motion.readings[: 1 if form == "column" else 5]
    path = tmp_path / {"npy": "a.npy", "transposed": "a.npy", "mat": "a.MAT"}.get(form, "a.txt")
    if form in ("npy", "transposed"):
        np.save(path, readings.T if form == "transposed" else np.c_[np.arange(5), readings])
    elif form == "mat":
        savemat(path, {"C": readings.T, "rate": 100.0, "note": "text"}, appendmat=False)
    elif form == "named":
        names = " ".join(f"C{a}-{b}" for a, b in BY_SECOND)
        np.savetxt(path, in_order(readings, BY_SECOND), header=names)
    else:
        np.savetxt(path, readings.T if form == "column" else in_order(readings, cyclic_order(12)))
    assert read_readings(path, motion.sensor).values == pytest.approx(readings)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"1.5," * 27 + b"2", "has 28 columns, but a row holds 66 or 132"),
        ("a.csv", b"", "no rows of 66 or 132"),
        ("a.npy", b"text", "not a NumPy array"),
        ("a.mat", b"text" * 50, "not a MAT file"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SparsefieldError, match=f"{name}: .*{message}"):
        read_readings(tmp_path / name, PRESETS["square12"])


def test_raw_counts_with_any_gain_and_offset_give_the_same_tomograms(motion):
    random = np.random.default_rng(0)
    gain, offset = random.uniform(500, 20_000, 66), random.uniform(0, 8000, 66)
    readings, states = motion.noisy(dead=[2]), (motion.empty, motion.full)
    counts = reconstruct(gain * readings + offset, "square12", *(gain * s + offset for s in states))
    plain = reconstruct(readings, "square12", *states)
    assert counts.permittivity == pytest.approx(plain.permittivity, abs=0.01)


def test_calibrations_that_cannot_be_right_are_refused(motion):
    empty, full = motion.empty, motion.full
    again = empty * np.random.default_rng(0).normal(1, 0.01, 66)
    for states, message in (
        ((full, empty), "swapped"),
        ((empty, empty), "equal"),
        ((empty, again), "differ only by noise"),
        ((empty, in_order(full, BY_SECOND)), "different pair orders"),
        ((in_order(empty, BY_SECOND), in_order(full, BY_SECOND)), "does not fit square12"),
    ):
        with pytest.raises(SparsefieldError, match=message):
            Calibration(motion.sensor, *states)


def test_readings_that_do_not_fit_the_calibration_are_refused(motion):
    calibration = Calibration(motion.sensor, motion.empty, motion.full)
    for wrong in (in_order(motion.readings, BY_SECOND), np.roll(motion.readings, 1, axis=1)):
        with pytest.raises(SparsefieldError, match="pair order"):
            calibration.check_order(wrong)
    with pytest.raises(SparsefieldError, match="same units"):
        calibration.check_scale(1000 * motion.readings)
    railed = np.where((motion.sensor.geometry.pairs == 1).any(axis=1), 50, motion.readings)
    for sound in (railed, motion.noisy(0.05, wild=0.03, dead=[1, 4])):
        calibration.check_order(sound)
        calibration.check_scale(sound)


def test_series_and_maxwell_normalisation_invert_their_mixing_laws(motion):
    calibration, share = Calibration(motion.sensor, motion.empty, motion.full), 0.3
    polarised = share * 1.6 / 4.6
    laws = {
        "series": 1 / (1 - share + share / 2.6),
        "maxwell": (1 + 2 * polarised) / (1 - polarised),
    }
    for law, permittivity in laws.items():
        assert calibration.normalise(permittivity * motion.empty, law) == pytest.approx(share)


def test_a_description_of_a_preset_gets_its_network(tmp_path):
    soil = ROUND + "low = 3\nhigh = 25\n[wall]\nthickness_mm = 2\npermittivity = 3\n"
    assert shipped_for(sensor_from(tmp_path, soil)).name == "soil12"
    square = 'shape = "square"\nelectrodes = 12\nhigh = 2.6\n'
    assert shipped_for(sensor_from(tmp_path, square)).name == "square12"


def test_a_sensor_file_sets_where_electrode_one_is_and_the_pair_order(tmp_path, motion):
    order = [list(pair) for pair in BY_SECOND]
    sensor = sensor_from(
        tmp_path, f"{ROUND}first_angle = 90\nclockwise = true\npair_order = {order}"
    )
    assert sensor.geometry.angles[:2] == (90, 60)
    assert arrange(sensor, in_order(motion.readings, BY_SECOND)) == pytest.approx(motion.readings)
    assert arrange(sensor, motion.readings, named=True) == pytest.approx(motion.readings)


@pytest.mark.parametrize("whole_grid", [True, False])
@pytest.mark.parametrize("transposed", [True, False])
def test_a_users_sensitivity_matrix_is_read_in_any_shape(tmp_path, whole_grid, transposed):
    circle = PRESETS["circle12"]
    expected = sensitivity_matrix(circle)[:, ::-1]
    matrix = circle.to_pictures(expected).reshape(66, -1) * 0 if whole_grid else -7 * expected
    if whole_grid:
        matrix[:, circle.inside.ravel()] = expected
    np.save(tmp_path / "s.npy", matrix.T if transposed else matrix)
    sensor = sensor_from(tmp_path, ROUND + 'sensitivity = "s.npy"')
    assert sensitivity_matrix(sensor) == pytest.approx(expected, abs=1e-6)
    assert shipped_for(sensor) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("covr = 0.5", "unknown key covr: did you mean cover"),
        ("angles = [0, 30]", "angles must list 12"),
        (f"widths = {[40] * 12}", "electrodes 1 and 2 touch or overlap"),
        ("pair_order = [[1, 2], [1, 2]]", "each pair"),
        ("low = 5", "high above it"),
        ("grid = 4096", "grid must be"),
        ("water_curve = [[9, 0.1], [3, 0.2]]", "rising permittivity"),
    ],
)
def test_a_bad_sensor_file_names_the_key(tmp_path, text, message):
    with pytest.raises(SparsefieldError, match=f"sensor.toml: .*{message}"):
        sensor_from(tmp_path, ROUND + text)
