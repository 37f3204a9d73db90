"""docs/home-assistant.md, with Home Assistant itself.

It has only the integrations that it cannot do without, so no discovery but MQTT's.
"""

import contextlib
import io
import json
import os
import time
import urllib.parse
import urllib.request

import numpy as np
import pytest
from PIL import Image

from basestation.broker.mosquitto import hash_password
from basestation.simulation.demo.soil import prepare_demo
from tests.examples import blocks
from tests.field import shell, supplies
from tests.processes import (
    Mosquitto,
    Station,
    end_program,
    free_ports,
    run_node,
    start_program,
    wait_for,
)
from tests.scenes import bed_picture

URL = "http://127.0.0.1:8123"
CONFIGURATION = "homeassistant:\n  time_zone: UTC\n"
# `hass`, less the two integrations that would look for the internet.
HASS = """
from homeassistant import __main__, bootstrap
bootstrap.DEFAULT_INTEGRATIONS -= {"analytics", "marketplace"}
raise SystemExit(__main__.main())
"""


class HomeAssistant:
    def __init__(self, python, folder):
        self._line = [python, "-P", "-c", HASS, "--config", folder, "--skip-pip"]
        self.log, self._headers = folder / "console.log", {}
        folder.mkdir()
        (folder / "configuration.yaml").write_text(CONFIGURATION)

    def start(self):
        def answers():
            assert self._process.poll() is None, self.log.read_text()
            with contextlib.suppress(OSError):
                return self.ask("/api/config" if self._headers else "/api/onboarding")

        plain = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        with self.log.open("ab") as log:
            self._process = start_program(self._line, stdout=log, stderr=log, env=plain)
        wait_for(answers, "Home Assistant", 600)

    def close(self):
        end_program(self._process)

    def sign_up(self):
        owner = {"name": "a", "username": "a", "password": "a-password", "language": "en"}
        code = self.ask("/api/onboarding/users", owner | {"client_id": URL})["auth_code"]
        form = {"grant_type": "authorization_code", "code": code, "client_id": URL}
        token = json.loads(self.fetch("/auth/token", urllib.parse.urlencode(form).encode()))
        self._headers = {"Authorization": f"Bearer {token['access_token']}"}

    def add_mqtt(self, **entered):
        """As its form is filled in, with the protocol left at the default."""
        flows = "/api/config/config_entries/flow"
        flow = self.ask(flows, {"handler": "mqtt"})["flow_id"]
        other = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
        answer = self.ask(f"{flows}/{flow}", entered | {"other_settings": other})
        assert answer["type"] == "create_entry", answer

    def states(self):
        return {each["entity_id"]: each["state"] for each in self.ask("/api/states")}

    def ask(self, path, body=None):
        return json.loads(self.fetch(path, body and json.dumps(body).encode()))

    def fetch(self, path, data=None):
        request = urllib.request.Request(URL + path, data, self._headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return answer.read()


@pytest.fixture
def home(need, tmp_path):
    need("micromamba", "ip")
    python = supplies.home_assistant() / "bin" / "python"
    with shell.namespace() as name, shell.entered(name):
        running = HomeAssistant(python, tmp_path / "home")
        with contextlib.closing(running):
            running.start()
            running.sign_up()
            yield running


@pytest.fixture(params=["embedded", "mosquitto"])
def setup(request, home, tmp_path):
    """The station's table from the manual, and what else is entered in Home Assistant."""
    if request.param == "embedded":
        yield blocks("home-assistant.md", "toml", "Use the station's broker")[0], {}
        return
    request.getfixturevalue("mosquitto_program")
    (port,) = free_ports(1)
    (passwords := tmp_path / "passwords").write_text(f"sparsefield:{hash_password('a-password')}\n")
    text = f"user root\nlistener {port} 127.0.0.1\npassword_file {passwords}\n"
    (file := tmp_path / "mosquitto.conf").write_text(text)
    with contextlib.closing(Mosquitto(port, file)) as broker:
        (table,) = blocks("home-assistant.md", "toml", "Use Home Assistant's broker")
        login = {"port": port, "username": "sparsefield", "password": "a-password"}
        yield table.replace("mqtts://homeassistant.local:8883", broker.url), login


def test_nodes_become_devices_that_follow_the_station(home, setup, tmp_path):
    table, entered = setup
    _, soil = prepare_demo(tmp_path / "soil", "soil", time.time() - np.arange(900, 300, -100))
    (config := tmp_path / "station.toml").touch(0o600)
    config.write_text(f"workers = 1\n{table}\n{soil}")
    Image.fromarray(bed_picture()).save(photo := tmp_path / "bed.png")

    def shows(cover, water):
        states = home.states()
        pair = [
            states.get(name) for name in ("sensor.bed_canopy_cover", "sensor.soil_water_content")
        ]
        return pair == [str(cover), str(water)]

    with Station(tmp_path / "station", "--config", config) as station:
        home.add_mqtt(**{"broker": "127.0.0.1", "port": station.mqtt_port} | entered)
        run_node(station.broker, "bed", tmp_path / "bed", "--camera", photo)
        readings = tmp_path / "soil" / "readings.csv"
        run_node(station.broker, "soil", tmp_path / "soil-state", "--capacitance", readings)
        wait_for(lambda: not station.queued(), "the frames to be solved")
        bed, soil = (json.loads(station.get(f"/api/nodes/{name}")[1]) for name in ("bed", "soil"))
        values = round(bed["crop"]["cover_percent"], 1), round(100 * soil["sensor"]["water"], 1)
        wait_for(lambda: shows(*values), f"cover and water of {values}")
        assert home.states()["binary_sensor.bed_problem"] == "off"
        for name in ("bed", "soil"):
            image = f"image.{name}_reconstruction"
            wait_for(lambda image=image: home.states()[image][0].isdigit(), f"{image} to be dated")
            shown = home.fetch(f"/api/image_proxy/{image}")
            assert Image.open(io.BytesIO(shown)).format == "PNG"

        home.close()
        home.start()
        wait_for(lambda: shows(*values), "the values after Home Assistant's restart")
        station.kill()
        wait_for(lambda: shows("unavailable", "unavailable"), "the station to be missed")
        station.start()
        wait_for(lambda: shows(*values), "the values after the station's restart")
    complaints = [line for line in home.log.read_text().splitlines() if "components.mqtt" in line]
    assert [line for line in complaints if "connect" not in line.lower()] == []
