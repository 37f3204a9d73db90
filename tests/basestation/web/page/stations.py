"""A site is recorded once by a real station and real nodes, and each test gets a copy of it."""

import contextlib
import json
import shutil
import urllib.request

import numpy as np
from PIL import Image

from basestation.alerts.watch import Watch
from basestation.config import load_config
from basestation.data_folder import open_store
from basestation.kinds.pictures.crop.backlog import measure_backlog
from basestation.simulation.bed import Bed
from basestation.store.database import store_path
from basestation.support.vitals import Vitals
from basestation.web.app import make_app
from basestation.web.server import WebServer
from tests.basestation.web.sites import A_DAY, DAYS, Site
from tests.processes import free_ports

WIDE_CAMERA = """
[camera]
crop = [0, 0, 1, 0.5]
[camera.regions]
left = [0, 0.25, 0.375, 0.5]
strip = "mask.tif"
"""
WIDE_DAYS = 9
STRIP = (0.5, 0.25, 0.125, 0.5)
"""Where the mask lies on the cropped view."""


def wide_picture(day):
    return Bed(1).picture(day / WIDE_DAYS, day)


def record_site(folder):
    """`bed`, `soil`, and `wide`, whose square pictures show the middle half of its view."""
    (folder / "wide").mkdir()
    for day in range(1, WIDE_DAYS + 1):
        wide_picture(day).save(folder / "wide" / f"202606{day:02d}T060000Z.png", compress_level=1)
    mask = np.ones((384, 384), np.uint8)
    mask[48:144, 192:240] = 0
    Image.fromarray(mask).save(folder / "mask.tif")
    (folder / "wide.toml").write_text(WIDE_CAMERA)
    with Site(folder) as site:
        site.photograph(DAYS * A_DAY)
        site.read_soil()
        camera = ("--config", folder / "wide.toml", "--camera", folder / "wide")
        site.send("wide", *camera, "--bytes", 222, "--size", "64x64")
    return site


class Copy:
    """The station's web server on a copy of a site's store. No node reaches it."""

    def __init__(self, site, data):
        self.data, (port,) = shutil.copytree(site.data, data), free_ports(1)
        self.url = f"http://127.0.0.1:{port}/"
        given = {"data": str(data), "mqtt_port": 1999, "http": {"port": port}}
        self.config = load_config(site.folder / "station.toml", given)
        self._app = make_app(store_path(data), self.config, Vitals())

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._server = WebServer(self._app, self.config.station.http)
        self._server.start()

    def stop(self):
        self._server.close()
        self._server.join()

    @contextlib.contextmanager
    def outage(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def catch_up(self):
        """What a running station does in the background: new regions, and alerts."""
        with open_store(self.data) as db:
            while measure_backlog(db):
                pass
            Watch(db, self.config.station.alerts, lambda *_: None).look()

    def json(self, path, method="GET", body=None):
        data, headers = body and json.dumps(body).encode(), {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}api/{path}", data, headers, method=method)
        with urllib.request.urlopen(request) as response:
            return json.loads(response.read() or "null")
