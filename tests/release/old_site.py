"""A small site that a release has run: its station, its nodes, and all that they stored."""

import datetime
import http.server
import json
import shutil
import threading
import time

import numpy as np
import paho.mqtt.publish
from PIL import Image

from tests.lorawan.messages import EUI, chirpstack
from tests.processes import wait_for
from tests.release import reports
from tests.scenes import time_lapse

FIRST_PICTURE = datetime.datetime(2025, 6, 1, 6, tzinfo=datetime.UTC)
PICTURES = time_lapse(16)
SENT = {"bed": 8, "pot": 16, "far": 2, "soil": 1}
"""The frames of each node that the release's station has."""
WAITING = {"bed": 2, "pot": 0, "far": 2, "soil": 1}

_STATION = f"""
# It is about noon there, so that `bytes_today` is of one day throughout.
timezone = "Etc/GMT{time.gmtime().tm_hour - 12:+d}"
nodes.bed.labels = {{ plot = 4, treatment = "drought" }}
nodes.bed.region_labels.left.replicate = 2
nodes.soil.capacitance.sensor = "soil12"
lorawan = [{{ network = "chirpstack", url = "BROKER", devices = {{ {EUI} = "far" }} }}]
"""
_SOURCES = {
    "bed": """camera.path = "{inputs}/bed"
              camera.sensing.bytes = 222
              camera.regions.left = [0, 0, 0.5, 1]""",
    "pot": """camera.path = "{inputs}/pot"
              camera.sensing.ratio = 50""",
    "far": """camera.path = "{inputs}/far"
              camera.sensing.bytes = 222
              camera.regions.left = [0, 0, 0.5, 1]
              radio = {{ region = "US915", data_rate = 3, jitter = 0, command = "{send}" }}""",
    "slow": """camera.path = "{inputs}/slow"
               radio = {{ region = "EU868", data_rate = 0, airtime = 5, jitter = 0, \
                          command = "{send}" }}""",
    "soil": 'capacitance.path = "{inputs}/soil.csv"',
}
_SEND = "sh -c 'test ! -e jammed && echo $0 $1 >> air' {port} {hex}"


def captured(number):
    return FIRST_PICTURE + datetime.timedelta(hours=number)


def write_photos(folder, pictures, first=0):
    folder.mkdir(parents=True, exist_ok=True)
    for number, picture in enumerate(pictures, first):
        Image.fromarray(picture).save(folder / f"{captured(number):%Y%m%dT%H%M%SZ}.png")
    return folder


def quality(folder):
    """The PSNR of each picture in `folder`, which are of the first of PICTURES."""
    pictures = map(Image.open, sorted(folder.glob("*.png")))
    return np.array([reports.psnr(*pair) for pair in zip(PICTURES, pictures, strict=False)])


class Hook(http.server.HTTPServer):
    """A web hook for alerts, which refuses them until it is `open`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Notice)
        self.open, self.notices = False, []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Notice(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.notices += [notice] * self.server.open
        self.send_response(200 if self.server.open else 503)
        self.end_headers()


class Node:
    """`folder` has its settings, its state, and a file `air` of what its radio has sent."""

    def __init__(self, folder):
        self.folder, self.state = folder, folder / "state"

    def run(self, version, station=None, wait=60, status=0):
        broker = ("--broker", station.broker) if station else ()
        line = ("run", "--config", "node.toml", *broker, "--once", "--wait", wait)
        return version.run("sparsefield-node", *line, status=status, cwd=self.folder)

    def uplinks(self):
        lines = (self.folder / "air").read_text().splitlines()
        return [(int(port), bytes.fromhex(digits)) for port, digits in map(str.split, lines)]

    def relay(self, station, first=0):
        """Play the network server, from uplink number `first` on."""
        uplinks = list(enumerate(self.uplinks()))[first:]
        messages = [(*chirpstack(*uplink, counter), 1) for counter, uplink in uplinks]
        paho.mqtt.publish.multiple(messages, "127.0.0.1", station.mqtt_port)


class Site:
    """Tests work on copies of `folder`. The nodes' inputs stay where their states know them."""

    def __init__(self, release, folder, inputs, hook):
        self.release, self.folder, self.inputs, self.hook = release, folder, inputs, hook
        self.settings = f'{_STATION}alerts.notify = ["json://127.0.0.1:{hook.server_port}/"]\n'
        self.nodes = {name: self.new_node(folder, name) for name in _SOURCES}
        self._write_inputs()
        with release.station(folder, self.settings + "alerts.silent_minutes = 0.02") as station:
            self._run_season(station)
            self.http = reports.by_http(station)
            self.openapi, self.metrics = station.json("/openapi.json"), station.request("/metrics")
            station.run("backup", "--out", folder / "backup")
        self.commands = reports.by_commands(release, station.data, inputs / "dump")
        self._leave_frames_waiting(station)

    def new_node(self, folder, name):
        (folder := folder / name).mkdir()
        source = _SOURCES[name].format(inputs=self.inputs, send=_SEND)
        (folder / "node.toml").write_text(f'id = "{name}"\nstate = "state"\n{source}\n')
        return Node(folder)

    def copy(self, folder):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return {name: Node(folder / name) for name in self.nodes}

    def _write_inputs(self):
        behind_a_leaf = [np.full_like(PICTURES[0], (60, 110, 50))] * 5
        write_photos(self.inputs / "pot", PICTURES[:11] + behind_a_leaf)
        write_photos(self.inputs / "slow", PICTURES[:1])
        for name in ("bed", "far"):
            write_photos(self.inputs / name, PICTURES[: SENT[name]])
        scene = ("--sensor", "soil12", "--scene", "front", "--frames", 8, "--noise", 0.005)
        self.release.run("sparsefield", "ect", "simulate", *scene, "--out", self.inputs)
        self._rows = (self.inputs / "readings.csv").read_text().splitlines(keepends=True)
        (self.inputs / "soil.csv").write_text("".join(self._rows[:-3]))

    def _run_season(self, station):
        files = [f"--{state}={self.inputs / state}.csv" for state in ("empty", "full")]
        settings = ("--config", self.folder / "station.toml")
        station.run("ect", "calibrate", *settings, "--node", "soil", *files)
        for name in ("soil", "bed", "pot"):
            self.nodes[name].run(self.release, station)
        self.nodes["far"].run(self.release)
        self.nodes["far"].relay(station)
        where = {"hostname": "127.0.0.1", "port": station.mqtt_port}
        paho.mqtt.publish.single("sparsefield/bed/frame", b"no envelope", qos=1, **where)
        station.solved(**SENT)
        station.request("/api/nodes/bed/regions", {"name": "drawn", "box": [0.5, 0, 0.5, 0.5]})
        station.run("import", self.nodes["bed"].state)
        station.run("rebuild", "--node", "far")
        station.solved(**SENT)

        def is_at_rest():
            alerts = {node["name"]: node["alerts"] for node in station.json("/api/nodes")}
            pending = any(each["pending"] for each in station.json("/api/nodes/bed/regions"))
            silent = all("silent" in each for each in alerts.values())
            return silent and "blocked" in alerts["pot"] and not pending

        wait_for(is_at_rest, "the alerts and the drawn region")

    def _leave_frames_waiting(self, stopped_station):
        for name in ("bed", "far"):
            later = PICTURES[SENT[name] :][: WAITING[name]]
            write_photos(self.inputs / name, later, SENT[name])
        with (self.inputs / "soil.csv").open("a") as file:
            file.writelines(self._rows[-3:])
        for name in ("bed", "soil"):
            self.nodes[name].run(self.release, stopped_station, wait=0, status=75)
        (jam := self.nodes["far"].folder / "jammed").touch()
        self.nodes["far"].run(self.release, wait=0, status=75)
        jam.unlink()
        self.nodes["slow"].run(self.release)  # One picture takes its day's allowance.
        write_photos(self.inputs / "slow", PICTURES[1:2], 1)
