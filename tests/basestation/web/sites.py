"""The site that the tests of the API and of the page look at."""

import json
import time

import numpy as np
from PIL import Image

from basestation.simulation.bed import Bed
from basestation.simulation.demo.soil import prepare_demo
from tests.processes import Station, run_node, wait_for

SETTINGS = """
timezone = "Asia/Kolkata"
workers = 1
[nodes.bed.labels]
plot = -4
treatment = "=HYPERLINK(1), <b>wet</b>"
[nodes.bed.region_labels."pot, <i>1"]
replicate = 2
"""
CAMERA = """
[camera.regions]
"pot, <i>1" = [0, 0, 0.5, 0.5]
"""
DAYS, A_DAY = 4, 3


class SolvingStation(Station):
    def __init__(self, folder, settings):
        self.folder = folder
        (folder / "station.toml").write_text(settings)
        super().__init__(folder, "--config", folder / "station.toml")

    def send(self, node, *options):
        run_node(self.broker, node, self.folder / f"{node}-state", *options)
        wait_for(lambda: not self.count("frames WHERE state = 0"), "the frames to be solved")

    def json(self, path):
        status, body = self.get(f"/api/{path}")
        assert status == 200, body
        return json.loads(body)


class Site(SolvingStation):
    """Four days of a camera named bed, whose every third picture is dark, and of a sensor."""

    def __init__(self, folder):
        self.originals = []
        _, soil = prepare_demo(folder / "soil", "soil", time.time() - 600 * np.arange(9, 1, -1))
        (folder / "camera.toml").write_text(CAMERA)
        (folder / "photos").mkdir()
        super().__init__(folder, SETTINGS + soil)

    def photograph(self, count):
        for frame in range(len(self.originals), len(self.originals) + count):
            day, hour = frame // A_DAY, (0, 6, 9)[frame % A_DAY]
            pixels = np.asarray(Bed().picture(0.3 + 0.1 * day, frame)) // (1 if hour else 10)
            self.originals.append(Image.fromarray(pixels))
            name = f"202606{day + 1:02d}T{hour:02d}0000Z.png"
            self.originals[-1].save(self.folder / "photos" / name, compress_level=1)
        camera = ("--config", self.folder / "camera.toml", "--camera", self.folder / "photos")
        self.send("bed", *camera, "--bytes", 222)

    def read_soil(self):
        self.send("soil", "--capacitance", self.folder / "soil" / "readings.csv")
