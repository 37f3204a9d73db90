"""The RAK3172 driver against its mock, on a simulated clock."""

import functools
import json
import logging
import threading

import pytest

from node.protocol.radio_tags import PICTURE_PORT
from node.radio.rak3172 import Rak3172
from node.support.clock import DAY
from tests.lorawan.modem import KEY


@pytest.fixture
def start(board, modem, caplog):
    caplog.set_level(logging.DEBUG)
    driver = lambda _, settings: Rak3172(settings, threading.Event())  # noqa: E731
    yield functools.partial(board, driver, app_key=KEY.lower(), jitter=0)
    logged = " ".join(record.getMessage() for record in caplog.get_records("call"))
    assert KEY[:30] not in logged.upper()


def pictures(modem):
    return [len(payload) for port, payload in modem.uplinks if port == PICTURE_PORT]


def test_it_sets_up_joins_once_and_writes_no_setting_twice(start, modem):
    node = start(region="us915", dev_eui="ac:1f:09:ff:fe:00:00:01")
    node.capture()
    node.run(60)
    wanted = {"BAND": "5", "MASK": "0002", "DEVEUI": "AC1F09FFFE000001", "ADR": "1", "CFM": "0"}
    assert wanted.items() <= modem.flash.items()
    modem.commands.clear()
    node.start()
    node.capture()
    node.run(60)
    assert pictures(modem) == [53, 222] and modem.joins == [0]
    assert {c[:7] for c in modem.commands if not c.endswith("?")} == {"AT", "AT+SEND"}
    node.clock.advance(8 * DAY)
    node.capture()
    node.run(60)
    assert modem.joins == [0, 0] and pictures(modem)[2:] == [222]


def test_far_from_the_gateway_it_joins_more_slowly_and_sends_shorter_packets(start, modem):
    modem.heard_up_to = 2
    node = start()
    node.capture()
    node.run(600)
    node.capture()
    node.run(600)
    assert modem.joins == [5, 4, 3, 2] and pictures(modem) == [51]


def test_a_wrong_key_is_tried_ever_more_seldom(start, modem, caplog):
    node = start(app_key=KEY[:-1] + "1")
    node.capture()
    node.run(DAY)
    first_day = len(modem.joins)
    node.start()
    node.run(DAY)
    assert 6 < first_day < 25 and len(modem.joins) - first_day == 12
    assert len(node.spool) == 1 and "no network answered a join" in caplog.text


def test_a_busy_modem_is_given_the_time_that_it_asks_for(start, modem):
    modem.replies = [["AT_BUSY_ERROR"], ["Restricted_Wait_500000_ms", "AT_BUSY_ERROR"]]
    node = start()
    node.capture()
    node.run(490)
    assert not modem.replies and not modem.uplinks
    node.run(60)
    assert pictures(modem) == [222]


@pytest.mark.parametrize(
    ("region", "heard_up_to", "lifted", "size"),
    [
        ("US915", 1, False, 53),
        ("AS923", 3, False, 53),
        ("AU915", 3, False, 53),
        ("AU915", 4, False, 125),
        ("AU915", 3, True, 115),
        ("AU915", 2, True, 51),
    ],
)
def test_a_distant_node_is_heard_where_joins_have_one_rate(
    start, modem, region, heard_up_to, lifted, size
):
    modem.heard_up_to, modem.lifts_dwell = heard_up_to, lifted
    node = start(region=region)
    for _ in range(3):
        node.capture()
        node.run(1200)
    assert not modem.unheard and pictures(modem)[-2:] == [size] * 2


def test_failed_joins_in_au915_go_on_and_are_charged_in_full(start, modem, tmp_path):
    modem.heard_up_to = -1
    node = start(region="AU915")
    node.capture()
    node.run(600)
    spent = json.loads((tmp_path / "radio.json").read_text())["account"]["spent"]["sums"]
    assert len(modem.joins) > 5
    assert sum(spent.values()) == pytest.approx(0.371 * len(modem.joins), rel=0.01)
    modem.heard_up_to = 5
    node.run(3600)
    assert pictures(modem)


def test_a_fixed_rate_under_the_dwell_limit_waits_for_the_network_to_lift_it(start, modem):
    modem.lifts_dwell = True
    node = start(region="AU915", data_rate=1)
    for _ in range(2):
        node.capture()
        node.run(1200)
    assert modem.rate == 1 and pictures(modem)[-1] == 51


@pytest.mark.parametrize(("pending", "sent"), [(1, [51, 51, 51]), (6, [36, 36, 51])])
def test_mac_answers_hold_up_no_picture_for_long(start, modem, pending, sent):
    modem.mac_answers = [2] * pending
    node = start(data_rate=2)
    for seconds in (1500, 1500, 3600):
        node.capture()
        node.run(seconds)
    node.run(60)
    assert pictures(modem) == sent


def test_frames_wait_while_the_modem_is_unplugged(start, modem, caplog):
    node = start()
    node.capture()
    node.run(60)
    modem.unplug()
    node.capture()
    node.run(600)
    assert len(node.spool) == 1 and f"modem {modem.path}" in caplog.text
    modem.plug()
    node.run(600)
    assert pictures(modem) == [222, 222] and len(modem.joins) == 2
