import numpy as np
import pytest

from basestation.ect.api import image_error
from basestation.ect.scenes import stratified
from basestation.ect.sensor_file import load_sensor
from basestation.ect.simulation import draw, quick_readings, to_grid
from basestation.ect.solver import Solver
from export.cli import main
from node.errors import SparsefieldError


def test_one_command_trains_a_network_that_beats_landweber_on_its_own_sensor(tmp_path):
    file, model = tmp_path / "own.toml", tmp_path / "model"
    file.write_text('shape = "round"\nelectrodes = 6\nfirst_angle = 10\ngrid = 12\nhigh = 6\n')
    options = ["--scenes", "1000", "--steps", "150", "--width", "48"]
    assert main(["ect", "--sensor", str(file), "--out", str(model), *options]) == 0

    sensor = load_sensor(file)
    fills = np.array([draw(sensor, stratified, seed) for seed in range(16)])
    readings = quick_readings(sensor, fills)
    truth = sensor.to_pictures(to_grid(fills, 12)[:, sensor.inside])
    ours, baseline = (
        image_error(truth, solver.solve(readings).permittivity).mean()
        for solver in (Solver(sensor, model=model), Solver(sensor, "landweber"))
    )
    assert ours < 0.7 * baseline
    with pytest.raises(SparsefieldError, match="contrast"):
        Solver(sensor.between(1, 3), model=model)
