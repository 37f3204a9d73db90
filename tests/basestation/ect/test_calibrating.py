"""Mistakes in calibrating a live sensor can be put right."""

import csv
import io
import json
import time
import urllib.request

import numpy as np
import pytest

from basestation.ect.outputs import write_readings
from basestation.support.times import date_and_time, utc
from tests.basestation.ect.test_streaming import problem, run
from tests.processes import Station, run_node, wait_for

START = int(time.time()) - 7200
SETTINGS = """
workers = 1
timezone = "Asia/Kolkata"
capacitance.sensor = "square12"
nodes.mid.labels = { plot = "=A1", fraction = "half" }
"""


@pytest.fixture(scope="module")
def station(tmp_path_factory, motion):
    folder = motion.write(tmp_path_factory.mktemp("station"))
    (folder / "station.toml").write_text(SETTINGS)
    with Station(folder, "--config", folder / "station.toml") as running:
        running.folder, running.motion = folder, motion
        yield running


def send(station, node, fills, first=0):
    """One batch, of an even fill each minute."""
    motion, path = station.motion, station.folder / f"{node}-{first}.csv"
    readings = motion.empty + np.outer(fills, motion.full - motion.empty)
    write_readings(path, motion.sensor, readings, START + 60.0 * (first + np.arange(len(fills))))
    run_node(station.broker, node, station.folder / node, "--capacitance", path)


def calibrate(station, node, *options):
    return run(station, "ect", "calibrate", "--node", node, *options)


def record(station, node, state, minute):
    return calibrate(station, node, "--record", state, "--at", utc(START + 60 * minute))


def table(station, path):
    wait_for(lambda: not station.count("frames WHERE state = 0"), "the readings to be solved")
    return list(csv.DictReader(io.StringIO(station.get(f"/api/{path}")[1].decode())))


def fractions(station, node):
    return [float(row["fraction"]) for row in table(station, f"sensors.csv?node={node}")]


def listed(station, node):
    return json.loads(station.get(f"/api/nodes/{node}/calibrations")[1])


def test_an_empty_recorded_on_a_full_sensor_does_not_jam_it(station, capsys):
    for minute, fill in enumerate([1, 0.5, 0, 1]):
        send(station, "jam", [fill], minute)
    assert record(station, "jam", "empty", 0) == 0
    assert record(station, "jam", "full", 0) == 1
    assert "is the wrong one, withdraw it" in capsys.readouterr().err
    assert record(station, "jam", "empty", 2) == record(station, "jam", "full", 3) == 0
    assert fractions(station, "jam") == pytest.approx([1, 0.5, 0, 1], abs=0.02)
    wrong, *right = listed(station, "jam")
    assert not wrong["used"] and "equal" in wrong["doubts"][0] and all(c["used"] for c in right)


def test_a_wrong_calibration_changes_only_later_readings_and_is_undone(station):
    send(station, "mid", true := [0, 1, 0.25, 0.5, 0.5, 0.25])
    assert record(station, "mid", "empty", 0) == record(station, "mid", "full", 1) == 0
    before = fractions(station, "mid")
    assert before == pytest.approx(true, abs=0.02)

    assert record(station, "mid", "full", 4) == 0
    after, (_, right, wrong) = fractions(station, "mid"), (c["id"] for c in listed(station, "mid"))
    assert after[:4] == before[:4] and after[4:] == pytest.approx([1, 0.5], abs=0.03)
    rows = table(station, "sensors.csv?node=mid")
    assert [int(row["full_calibration"]) for row in rows] == [right] * 4 + [wrong] * 2

    assert calibrate(station, "mid", "--backdate", wrong, "--valid-from", utc(START + 180)) == 0
    assert fractions(station, "mid")[2:4] == pytest.approx([0.25, 1], abs=0.03)
    assert calibrate(station, "mid", "--withdraw", wrong) == 0
    assert fractions(station, "mid") == before
    assert calibrate(station, "mid", "--withdraw", 999) == 1


def test_the_sites_tables_have_the_node_its_labels_and_local_time(station, tmp_path):
    send(station, "mid", [0.5], first=6)
    files = (station.folder / f"{state}.csv" for state in ("empty", "full"))
    assert calibrate(station, "mid", "--empty", next(files), "--full", next(files)) == 0
    rows, days = (table(station, f"sensors{daily}.csv?node=mid") for daily in ("", "-daily"))
    assert [rows[-1][key] for key in ("node", "plot", "label_fraction")] == ["mid", "'=A1", "half"]
    assert rows[-1]["time_local"].endswith("+05:30")
    assert date_and_time(rows[-1]["time_local"]) == pytest.approx(START + 360, abs=0.1, rel=0)
    last = [float(row["fraction"]) for row in rows if row["time_local"][:10] == days[-1]["date"]]
    assert float(days[-1]["fraction"]) == pytest.approx(np.mean(last), abs=1e-4)
    assert run(station, "dump", "--node", "mid", "--out", tmp_path) == 0
    assert list(csv.DictReader((tmp_path / "sensors.csv").read_text().splitlines())) == rows
    assert len(table(station, "nodes/mid/tomograms.csv")) == len(rows)
    assert len(table(station, "nodes/mid/readings.csv")) == len(rows)
    assert (
        table(station, f"sensors.csv?node=mid&since={START + 90}&until={START + 270}") == rows[2:5]
    )
    assert station.get("/api/nodes/mid/tomograms.gif")[1].startswith(b"GIF")


def test_a_pulled_cable_raises_an_alert_and_is_no_calibration(station, capsys):
    send(station, "cable", [0, 1])
    path = station.folder / "zeros.csv"
    write_readings(path, station.motion.sensor, np.zeros((1, 66)), np.array([START + 600]))
    run_node(station.broker, "cable", station.folder / "cable", "--capacitance", path)
    assert record(station, "cable", "empty", 10) == 1 and "cable" in capsys.readouterr().err
    assert record(station, "cable", "empty", 0) == record(station, "cable", "full", 1) == 0
    alerts = wait_for(
        lambda: json.loads(station.get("/api/nodes/cable")[1])["alerts"].get("electrode"),
        "an alert",
    )
    assert "unusable" in alerts


def test_an_abandoned_request_records_nothing(station):
    send(station, "left", [0])
    body = json.dumps({"state": "empty", "seconds": 0, "wait": 60}).encode()
    address = f"{station.url}api/nodes/left/calibrations"
    request = urllib.request.Request(address, body, {"Content-Type": "application/json"})
    with pytest.raises(TimeoutError):
        urllib.request.urlopen(request, timeout=2)
    line = " ".join(map(str, station.motion.full))
    run_node(station.broker, "left", station.folder / "left", "--capacitance", "-", input=line)
    time.sleep(1)
    assert listed(station, "left") == [] and "no empty calibration" in problem(station, "left")
    assert calibrate(station, "left", "--record", "empty", "--at", utc(START)) == 0
    assert [row["flags"] for row in table(station, "sensors.csv?node=left")] == ["estimated"] * 2
