import csv
import io
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from basestation.cli import main
from basestation.data_folder import open_store
from basestation.ect.api import image_error
from basestation.ect.outputs import write_readings
from basestation.ect.recordings import read_readings
from basestation.kinds.base import Frame
from basestation.kinds.capacitance.calibrations import Stored, in_force
from basestation.kinds.capacitance.curves import latest_state, read_curve
from basestation.kinds.capacitance.results import PROVENANCE, read_batches
from basestation.kinds.capacitance.window import Window
from basestation.simulation.demo.soil import append_reading, prepare_demo
from basestation.simulation.local_station import end_program
from basestation.store.nodes import node_id
from basestation.support.children import own_program, start_program
from basestation.support.times import utc
from tests import examples
from tests.processes import Station, run_node, start_node, wait_for

SEASON = int(time.time()) - 3600.0 * np.arange(300, 0, -1)
SETTINGS = """
[capacitance]
sensor = "square12"
[nodes.file.capacitance]
empty = "empty.csv"
full = "full.csv"
[nodes.plain.capacitance]
method = "lbp"
empty = "empty.csv"
full = "full.csv"
"""


@pytest.fixture(scope="module")
def station(tmp_path_factory, motion):
    folder = motion.write(tmp_path_factory.mktemp("station"))
    _, soil = prepare_demo(folder / "soil", "soil", SEASON)
    (manual,) = examples.blocks("ect.md", "toml", "Live sensors")
    (folder / "station.toml").write_text("workers = 1\n" + manual + SETTINGS + soil)
    with Station(folder, "--config", folder / "station.toml") as running:
        running.folder = folder
        yield running


def run(station, *arguments):
    where = ["--data", station.data, "--config", station.folder / "station.toml"]
    return main(list(map(str, [*arguments, *where])))


def results(station, node, count):
    def solved():
        with open_store(station.data) as db:
            stored = [
                b.summary for b in read_batches(db, node_id(db, node)) if b.summary is not None
            ]
        return sum(map(len, stored)) == count and stored

    return np.concatenate(wait_for(solved, f"{count} solved readings"))


def problem(station, node):
    query = (
        "SELECT coalesce(n.problem, f.problem) FROM nodes n JOIN frames f ON node_id = n.id"
        " WHERE name = ? AND coalesce(n.problem, f.problem) IS NOT NULL"
    )
    return wait_for(lambda: station.query(query, node), "a problem")[0][0]


def test_a_file_is_stored_whole_with_a_tomogram_a_second(station, motion, tmp_path):
    readings = np.vstack([motion.noisy(dead=[7])] * 10)
    write_readings(tmp_path / "long.csv", motion.sensor, readings, np.arange(320) / 100)
    for _ in range(2):
        run_node(station.broker, "file", tmp_path / "state", "--capacitance", tmp_path / "long.csv")
    summary = results(station, "file", 320)
    assert (summary["dead"] == 1 << 6).all()
    true_fraction = (motion.truth.mean(axis=(1, 2)) - 1) / 1.6
    assert summary["fraction"] == pytest.approx(np.tile(true_fraction, 10), abs=0.02)

    with open_store(station.data) as db:
        state = latest_state(db, node_id(db, "file"))
    assert (state.dead, state.stuck, state.flags, state.water) == ((7,), (), ("filled",), None)

    assert run(station, "dump", "--node", "file", "--out", tmp_path) == 0
    dumped = tmp_path / "file"
    again = read_readings(dumped / "readings.csv", motion.sensor)
    assert again.values == pytest.approx(readings, rel=1e-6)
    assert np.diff(again.stamps) == pytest.approx(0.01, abs=0.005)
    rows = list(csv.DictReader((dumped / "summary.csv").read_text().splitlines()))
    assert len(rows) == 320 and {row["dead"] for row in rows} == {"7"}
    stored = np.load(dumped / "tomograms.npy")
    assert len(stored) == len(list(dumped.glob("*.png"))) in (4, 5)
    status, png = station.get("/api/nodes/file/latest.png")
    assert status == 200 and Image.open(io.BytesIO(png)).width > 256

    since = utc(again.stamps[299] + 0.005)
    solve = ("ect", "solve", "--node", "file", "--since", since, "--out", tmp_path / "all.npy")
    assert run(station, *solve) == 0
    on_demand = np.load(tmp_path / "all.npy")
    assert on_demand.mean(axis=(1, 2)) == pytest.approx(1 + 1.6 * summary["fraction"][300:], 1e-5)
    assert on_demand[-1] == pytest.approx(stored[-1], abs=0.002)
    assert image_error(motion.truth[12:], on_demand).mean() < 8


def test_a_season_is_read_as_a_curve_and_a_new_reading_becomes_the_state(station, tmp_path):
    recording = station.folder / "soil" / "readings.csv"
    run_node(station.broker, "soil", tmp_path, "--capacitance", recording)
    summary = results(station, "soil", 300)
    with open_store(station.data) as db:
        soil = node_id(db, "soil")
        whole, sparse = (np.array(read_curve(db, soil, 0, np.inf, n)) for n in (600, 20))
        assert whole[:, 0] == pytest.approx(SEASON, abs=0.5)
        assert whole[:, 1:].tolist() == [
            list(row) for row in summary[["fraction", "water"]].tolist()
        ]
        assert len(sparse) == 20 and (sparse[[0, -1]] == whole[[0, -1]]).all()
        assert np.ptp(np.diff(sparse[:, 0])) < 2 * 3600
        assert len(read_curve(db, soil, SEASON[9] + 9, SEASON[19] + 9)) == 10
        assert read_curve(db, soil, 0, 1) == [] and latest_state(db, 999) is None

        append_reading(recording.parent, now := time.time())
        run_node(station.broker, "soil", tmp_path, "--capacitance", recording)
        newest, state = results(station, "soil", 301)[-1], latest_state(db, soil)
    assert state.time == pytest.approx(now, abs=0.5) and state.water == newest["water"]
    assert state.water > summary["water"][-1] and state.volume_ml == pytest.approx(785.4, 1e-4)


def test_each_sensor_gets_its_own_method_and_a_bad_line_costs_only_itself(station, tmp_path):
    lines = (station.folder / "readings.csv").read_text().splitlines()
    lines[5], lines[9] = lines[5][:100], lines[9].rsplit(",", 1)[0] + ",NaN"
    run_node(station.broker, "plain", tmp_path, "--capacitance", "-", input="\n".join(lines))
    assert np.isfinite(results(station, "plain", 31)["fraction"]).all()
    assert run(station, "dump", "--node", "plain", "--out", tmp_path) == 0
    rows, calibrations = (
        list(csv.DictReader((tmp_path / "plain" / name).read_text().splitlines()))
        for name in ("summary.csv", "calibrations.csv")
    )
    assert sum(int(row["faulty_lines"]) for row in rows) == 2
    used = {row["state"]: row["id"] for row in calibrations}
    assert {tuple(row[name] for name in PROVENANCE) for row in rows} == {
        ("lbp", "", used["empty"], used["full"])
    }


def test_readings_wait_for_a_calibration_recorded_from_the_stream(
    station, motion, tmp_path, capsys
):
    options = ("--capacitance", "-", "--once")
    with start_node(station.broker, "live", tmp_path, *options, stdin=subprocess.PIPE) as node:

        def send(frame):
            before, sent = station.count("frames"), time.time() - 0.002
            np.savetxt(node.stdin, frame[None])
            node.stdin.flush()
            wait_for(lambda: station.count("frames") > before, "one frame to be sent at once")
            return sent, time.time()

        def record(state, span):
            when = ("--at", utc(span[0]), "--seconds", span[1] - span[0])
            return run(station, "ect", "calibrate", "--node", "live", "--record", state, *when)

        send(motion.readings[0])
        assert "no empty calibration" in problem(station, "live")
        empty, full = send(motion.empty), send(motion.full)
        assert record("empty", empty) == 0
        assert record("full", empty) == 1 and "equal" in capsys.readouterr().err
        assert record("full", full) == 0
        expected = [(motion.truth[0].mean() - 1) / 1.6, 0, 1]
        assert results(station, "live", 3)["fraction"] == pytest.approx(expected, abs=0.02)

    files = ("--empty", station.folder / "empty.csv", "--full", tmp_path / "double.csv")
    write_readings(tmp_path / "double.csv", motion.sensor, 2 * motion.full - motion.empty)
    backdated = ("--valid-from", "2020-01-01")
    assert run(station, "ect", "calibrate", "--node", "live", *files, *backdated) == 0
    wait_for(lambda: abs(results(station, "live", 3)["fraction"][2] - 0.5) < 0.03, "new results")
    assert station.count("calibrations WHERE node = 'live'") == 4


def test_the_manuals_live_sensor_is_calibrated_from_the_readings_that_come_next(
    station, motion, monkeypatch
):
    """The fixture is the `serve` of the example, on spare ports. A file stands for the port."""
    monkeypatch.chdir(station.folder)
    serve, node_line, *calibrations, solve = examples.commands("ect.md", "Live sensors")
    assert serve[1:] == ["serve", "--config", "station.toml"]
    for state, line in zip((motion.empty, motion.full), calibrations, strict=True):
        write_readings(Path("port.csv"), motion.sensor, np.tile(state, (2000, 1)))
        instead = ["--broker", station.broker, "--capacitance", "port.csv", "--every", 0.05]
        before = station.count("frames")
        node = start_program(own_program("node", *node_line[1:], *instead))
        try:
            wait_for(lambda before=before: station.count("frames") > before + 2, "readings")
            examples.run(line, "--seconds", 0.6)
        finally:
            end_program(node)
    stored = station.query("SELECT readings FROM calibrations WHERE node = 'pipe' ORDER BY id")
    assert np.frombuffer(stored[0][0]) == pytest.approx(motion.empty, rel=1e-6)
    examples.run(solve, "--since", "2020-01-01", "--out", "all.npy")
    assert np.load("all.npy").mean(axis=(1, 2))[[0, -1]] == pytest.approx([1, 2.6], abs=0.05)


def test_rows_of_another_sensor_are_kept_and_the_cause_is_given(station, tmp_path):
    run_node(station.broker, "eight", tmp_path, "--capacitance", "-", input="0.5 " * 28)
    assert "28 columns of readings, but square12 gives 66 or 132" in problem(station, "eight")


def test_the_window_slides_and_is_dropped_at_a_gap():
    def frame(sequence, epoch=1):
        return Frame(0, epoch, sequence, 0.0, [])

    rows, window = np.arange(120.0).reshape(20, 6), Window()
    for sequence in range(4):
        window = window.after(frame(sequence), rows[5 * sequence : 5 * sequence + 5])
        window = Window.from_bytes(window.to_bytes())
    assert (window.before(frame(4), 6) == rows[5:]).all()
    for other in (frame(5), frame(3), frame(4, epoch=2)):
        assert not len(window.before(other, 6))


def test_a_reading_takes_the_calibration_of_its_own_time():
    spring, summer = (Stored("empty", day, "file", 1, True, b"") for day in (10, 20))
    chosen = [in_force([spring, summer], "empty", day) for day in (5, 15, 25)]
    assert chosen == [spring, spring, summer]
    assert in_force([spring, summer], "full", 15) is None
