import numpy as np
import pytest
from scipy.constants import epsilon_0

from basestation.ect import scenes
from basestation.ect.elimination import BatchModel
from basestation.ect.forward import ForwardModel, uniform_capacitances
from basestation.ect.sensor import PRESETS, Geometry, Sensor, even_geometry, pixel_centres
from basestation.ect.simulation import draw
from basestation.ect.symmetry import Symmetry

# By conformal mapping: C1,2 to C1,12.
SQUARE = (2.345610, 0.189208, 0.130253, 0.183352, 0.065958, 0.064374)
SQUARE += (0.160395, 0.099313, 0.130253, 0.818027, 8.534127)


def arcs_on_a_disc(geometry):
    centres, widths = (np.radians(v)[geometry.pairs].T for v in (geometry.angles, geometry.widths))
    apart, both, odd = centres[1] - centres[0], widths.sum(axis=0) / 2, np.diff(widths.T)[:, 0] / 2
    ratio = np.sin((apart - odd) / 2) * np.sin((apart + odd) / 2)
    ratio /= np.sin((apart - both) / 2) * np.sin((apart + both) / 2)
    return 1e12 * epsilon_0 / np.pi * np.log(ratio)


@pytest.mark.parametrize(
    "geometry",
    [
        *(PRESETS[name].geometry for name in ("circle8", "circle12", "circle16")),
        Geometry("round", (10, 70, 150, 200, 290), (30, 50, 20, 45, 70)),
    ],
)
def test_round_sensors_match_the_closed_form(geometry):
    assert uniform_capacitances(geometry, 1.0) == pytest.approx(arcs_on_a_disc(geometry), rel=0.005)


def test_the_square_matches_its_conformal_map():
    capacitances = uniform_capacitances(PRESETS["square12"].geometry, 1.0)
    assert capacitances[:11] == pytest.approx(SQUARE, rel=0.005)


@pytest.mark.parametrize("shape", ["round", "square"])
def test_opposite_quarters_obey_thompson_and_lampard(shape):
    model = ForwardModel(even_geometry(shape, 4, cover=0.9999), rings=24)
    assert model.capacitances(1.0)[1] == pytest.approx(1.953549, rel=0.005)


def test_the_error_falls_with_the_square_of_the_mesh_size():
    geometry = PRESETS["square12"].geometry
    errors = [
        np.abs(ForwardModel(geometry, rings).capacitances(1.0)[:11] / SQUARE - 1).max()
        for rings in (30, 60, 120)
    ]
    assert errors[0] / errors[1] > 2.5 and errors[1] / errors[2] > 3.4


def test_a_wall_matches_the_fourier_series():
    geometry, wall, core = PRESETS["soil12"].geometry, 3.0, 25.0
    orders = np.arange(1, 2000)
    echo = (core - wall) / (core + wall) / (1 + geometry.wall) ** (2 * orders)
    apart = np.radians(np.diff(np.array(geometry.angles)[geometry.pairs]))
    terms = np.sin(orders * np.radians(geometry.widths[0]) / 2) ** 2 * np.cos(orders * apart)
    extra = -4e12 * epsilon_0 / np.pi * (terms / orders * 2 * echo / (1 - echo)).sum(axis=1)
    expected = wall * (arcs_on_a_disc(geometry) + extra)
    assert uniform_capacitances(geometry, core) == pytest.approx(expected, rel=0.005)


def test_a_screened_sensor_converges_and_a_nearer_screen_takes_more_of_the_field():
    def opposite(screen, rings):
        geometry = even_geometry("round", 8, wall=0.1, wall_permittivity=3, screen=screen)
        return ForwardModel(geometry, rings).capacitances(2.0)[3]

    assert opposite(0.2, 25) == pytest.approx(opposite(0.2, 50), rel=0.03)
    assert opposite(0.02, 25) < opposite(0.2, 25)


def test_the_jacobian_predicts_a_small_change():
    model = ForwardModel(PRESETS["soil12"].geometry, rings=20)
    x, y = pixel_centres(32)
    change = 1e-4 * np.exp(-((x - 0.4) ** 2 + y**2) / 0.1).astype(float)
    measured = model.capacitances(5 + change) - model.capacitances(5.0)
    assert model.jacobian(5.0, 32) @ change.ravel() == pytest.approx(measured, rel=0.01, abs=1e-9)


@pytest.mark.parametrize("screen", [0, 0.2])
def test_batch_elimination_agrees_with_the_sparse_solver(screen):
    sensor = Sensor("test", even_geometry("square", 8, first=247.5, wall=0.1, screen=screen))
    model = ForwardModel(sensor.geometry, rings=12)
    pictures = np.array([1 + 3 * draw(sensor, scenes.objects, k, detail=1) for k in range(3)])
    expected = np.array([model.capacitances(picture) for picture in pictures])
    assert BatchModel(model).capacitances(pictures) == pytest.approx(expected, rel=1e-3)


def test_turning_a_scene_permutes_its_readings_as_the_symmetry_says():
    sensor = PRESETS["square12"]
    model, symmetry = ForwardModel(sensor.geometry, rings=32), Symmetry(sensor)
    picture = 1 + draw(sensor, scenes.smooth, 2, detail=1) + draw(sensor, scenes.rods, 2, detail=1)
    readings = model.capacitances(picture)
    assert len(symmetry.pairs) == 8
    for pairs, pixels in zip(symmetry.pairs, symmetry.pixels, strict=True):
        turned = model.capacitances(picture.ravel()[pixels].reshape(32, 32))
        assert turned == pytest.approx(readings[pairs], rel=1e-3)
