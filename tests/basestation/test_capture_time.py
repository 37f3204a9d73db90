import pytest

from basestation.ingest.timing import Earlier, capture_time
from node.protocol.envelope import Envelope

NOW = 1_800_000_000.0
DAY = 86400

CASES = {
    "a right clock": ({"clock": NOW - 100, "age": 99}, None, NOW - 100, "clock"),
    "booted in 1970": ({"clock": 50, "age": DAY}, None, NOW - DAY, "age"),
    "stepped back": ({"clock": NOW - 30 * DAY, "age": 10}, None, NOW - 10, "age"),
    "a slow station": ({"clock": NOW + DAY, "age": 1, "synced": True}, None, NOW + DAY, "clock"),
    "a fast station": ({"clock": NOW - DAY, "age": 1, "synced": True}, None, NOW - DAY, "clock"),
    "a date still to come": ({"clock": NOW + DAY, "synced": True}, None, NOW + DAY, "guess"),
    "quicker than the one before": ({"age": 10}, Earlier(NOW - 8, 0), NOW - 8, "age"),
    "in the future": ({"clock": NOW + DAY, "age": 10}, None, NOW - 10, "age"),
    "queued in a broker": (
        {"clock": NOW - DAY, "age": 0, "synced": True, "confirm": False},
        None,
        NOW - DAY,
        "clock",
    ),
    "rebooted, synchronised": ({"clock": NOW - DAY, "synced": True}, None, NOW - DAY, "clock"),
    "an old photograph": ({"clock": 1.6e9, "synced": True}, None, 1.6e9, "clock"),
    "rebooted, unsure": ({"clock": NOW - DAY}, None, NOW - DAY, "guess"),
    "rebooted, 1970": ({"clock": 1600}, Earlier(NOW - DAY, 1000), NOW - DAY + 600, "guess"),
    "rebooted, nothing known": ({"clock": 1600}, None, NOW, "guess"),
    "never after it arrived": ({"clock": 9 * DAY}, Earlier(NOW - DAY, 0), NOW, "guess"),
}


@pytest.mark.parametrize(("fields", "earlier", "time", "basis"), CASES.values(), ids=CASES)
def test_a_frame_keeps_its_capture_time(fields, earlier, time, basis):
    assert capture_time(Envelope(1, 1, 1, [], **fields), NOW, earlier) == (time, basis)


def test_the_nodes_clock_serves_when_the_stations_is_not_set():
    assert capture_time(Envelope(1, 1, 1, [], NOW, age=5), 100.0, None) == (NOW, "clock")
