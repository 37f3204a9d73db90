"""What goes on the air, and the settings of both ends."""

import contextlib
import json
import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basestation.config import load_config
from basestation.ingest.lorawan.contents import read_uplink
from basestation.ingest.lorawan.networks import NETWORKS
from node.errors import PacketError, SparsefieldError
from node.packets.header import with_check_byte
from node.protocol.airtime import REGIONS
from node.protocol.heartbeat import Heartbeat
from node.protocol.radio_notes import RegionNames, read_heartbeat, write_heartbeat
from node.protocol.radio_tags import Tag
from node.radio.fitting import fit_sensing
from node.radio.settings import RadioSettings
from node.settings import Sensing
from node.support.toml_settings import build
from tests.examples import blocks
from tests.lorawan.messages import EUI, chirpstack, things_stack

PAGE = (Path(__file__).parents[2] / "docs" / "lorawan.md").read_text()


@given(st.integers(0, 1023), st.integers(0, 511), st.floats(0, 8e6), st.booleans())
def test_a_tag_keeps_the_age_to_a_part_in_250(epoch, lap, age, guessed):
    tag = Tag.from_bytes(Tag(epoch, lap, age, guessed).to_bytes())
    assert (tag.epoch, tag.lap, tag.guessed) == (epoch, lap, guessed)
    assert abs(tag.age - age) <= 0.5 + age / 250


def test_the_pages_examples_of_bytes_hold():
    tag, heartbeat, names = map(bytes.fromhex, blocks("protocol.md", "hex", "LoRaWAN"))
    assert tag == Tag(0x0123456789ABCDEF, 300 // 256, 1000, False).to_bytes()
    beat = Heartbeat(failures=2, thinned=67, spool_frames=0, disk_free=9_000_000_000)
    assert heartbeat == write_heartbeat(beat, 222) and read_heartbeat(heartbeat) == beat
    assert names == RegionNames.fitting(["a", "b"], 0, 51).to_bytes()


def test_the_pages_settings_are_valid(tmp_path):
    for text in re.findall(r"```toml\n(.*?)```", PAGE, re.S):
        if radio := tomllib.loads(text).get("radio"):
            assert build(RadioSettings, radio, tmp_path).region in REGIONS
        else:
            (file := tmp_path / "station.toml").write_text(text)
            file.chmod(0o600)
            assert load_config(file).station.lorawan


@pytest.mark.parametrize(
    ("budget", "rate", "packets", "uplink"),
    [(None, 5, 1, 222), (222, 5, 1, 222), (222, 3, 1, 115), (666, 0, 3, 51), (9990, 0, 10, 51)],
)
def test_a_slower_rate_makes_packets_shorter_and_not_more(budget, rate, packets, uplink):
    fitted = fit_sensing(Sensing(bytes=budget), REGIONS["EU868"].rates[rate], 30)
    assert (fitted.bytes, fitted.packet + 4) == (packets * fitted.packet, uplink)


def test_airtime_agrees_with_the_things_stacks_own_example():
    uplink = NETWORKS["things-stack"].read(things_stack(1, bytes(9), 0)[1])
    assert uplink.counter == 0 and uplink.airtime == pytest.approx(0.056576)


_JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["", "é", "9999-12-31"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("lora"), inner),
    max_leaves=3,
)


@given(st.data(), _JSON, st.integers(70, 73), st.binary(max_size=30))
def test_a_mangled_uplink_is_refused_in_one_way(data, value, port, body):
    for name, write in (("chirpstack", chirpstack), ("things-stack", things_stack)):
        event = table = json.loads(write(port, with_check_byte(body), 1)[1])
        while isinstance(table[key := data.draw(st.sampled_from(sorted(table)))], dict):
            if not table[key] or data.draw(st.booleans()):
                break
            table = table[key]
        table[key] = value
        with contextlib.suppress(PacketError):
            uplink = NETWORKS[name].read(json.dumps(event).encode())
            assert uplink.airtime is None or 0 < uplink.airtime < 1000
            read_uplink(uplink, 0)


def test_a_device_is_found_however_its_eui_is_written(tmp_path):
    (file := tmp_path / "station.toml").write_text(
        '[lorawan]\nnetwork = "chirpstack"\nurl = "mqtt://127.0.0.1"\n'
        'devices = {"AC-1F-09-FF-FE-00-00-01" = "bed-1", "Camera 2" = "bed-2"}'
    )
    (network,) = load_config(file).station.lorawan
    names = [network.node_name(ids) for ids in [(EUI, "Camera 2"), ("0" * 16, "Camera 2"), ("x",)]]
    assert names == ["bed-1", "bed-2", None]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"region": "EU", "modem": "m"}, "region must be one of"),
        ({"region": "EU868"}, "either modem or command"),
        ({"region": "EU868", "command": "send {hex}"}, "needs {port} and {hex}"),
        ({"region": "EU868", "command": "send {port} {hex}"}, "needs data_rate"),
        ({"region": "US915", "modem": "m", "data_rate": 0}, "carries 11 bytes"),
        ({"region": "EU868", "modem": "m", "app_key": "5ec4e7"}, "^app_key must be 32 hexadecimal"),
    ],
)
def test_a_wrong_radio_setting_is_named(table, message):
    with pytest.raises(SparsefieldError, match=message) as caught:
        build(RadioSettings, table, Path())
    assert "5EC4E7" not in str(caught.value).upper()
