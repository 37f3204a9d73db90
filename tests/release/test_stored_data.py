"""What a release stored opens whole, and its nodes and stations work with today's."""

import contextlib
import getpass
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.processes import Mosquitto, free_ports, wait_for
from tests.release import reports
from tests.release.old_site import (
    PICTURES,
    SENT,
    WAITING,
    Hook,
    Site,
    captured,
    quality,
    write_photos,
)
from tests.release.reports import TOLERANCE_DB, losses

ALL = {name: SENT[name] + WAITING[name] for name in SENT}


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return write_photos(tmp_path_factory.mktemp("photos"), PICTURES[:8])


@pytest.fixture(scope="module")
def site(release, tmp_path_factory):
    with Hook() as hook:
        yield Site(release, tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("in"), hook)
        hook.shutdown()


def capture_times(station, node):
    pictures = station.json(f"/api/nodes/{node}/pictures?dark=true")
    return [picture["captured"] for picture in pictures]


def hours(count):
    return pytest.approx([captured(number).timestamp() for number in range(count)], abs=60)


def test_the_release_itself_made_a_store_with_something_of_everything(site):
    site.release.check_own_code_ran()
    assert any(each["child"] for each in site.release.noted("imports")), "no worker was seen"
    regions = {each["name"]: each["measured_on"] for each in site.http["/api/nodes/bed/regions"]}
    assert regions == {"frame": "original", "left": "original", "drawn": "reconstruction"}
    assert len(site.http["/api/nodes/bed/curve?region=drawn"]["time"]) == SENT["bed"]
    assert {alert["kind"] for alert in site.http["/api/alerts"]} == {"silent", "blocked"}
    assert len(site.http["/api/nodes/soil/calibrations"]) == 2
    assert all(site.http["/api/nodes/soil/sensor-curve"]["water"])
    assert site.http["/api/nodes/far"]["airtime"] > 0
    status, dump = site.commands["status"], site.commands["dump"]
    assert status["set_aside"] and all(node["heartbeat"]["disk_free"] for node in status["nodes"])
    assert dump["soil/tomograms.csv"] and dump["crop.csv"][0]["plot"] and site.commands["earlier"]


@pytest.mark.parametrize("folder", ["data", "backup"])
def test_the_commands_report_all_that_they_did(site, today, tmp_path, folder):
    site.copy(tmp_path)
    now = reports.by_commands(today, tmp_path / folder, tmp_path / "dump")
    assert losses(site.commands, now) == []


def test_the_api_reports_all_that_it_did_and_notices_that_waited_go_out(
    site, today, tmp_path, monkeypatch
):
    site.copy(tmp_path)
    monkeypatch.setattr(site.hook, "open", True)
    with today.station(tmp_path, site.settings) as station:
        assert losses(site.http, reports.by_http(station)) == []
        wait_for(lambda: len(site.hook.notices) >= len(site.http["/api/alerts"]), "notices", 30)


def test_the_routes_parameters_and_metrics_are_still_there(site, today, tmp_path):
    def routes(openapi):
        return {
            f"{method} {path}": {
                each["name"]: each["required"] for each in route.get("parameters", [])
            }
            for path, methods in openapi["paths"].items()
            for method, route in methods.items()
        }

    def metrics(text):
        return dict(re.findall(r"^# TYPE (sparsefield\w+)(?<!_created) (\w+)", text.decode(), re.M))

    site.copy(tmp_path)
    with today.station(tmp_path, site.settings) as station:
        assert losses(routes(site.openapi), routes(station.json("/openapi.json"))) == []
        assert metrics(site.metrics).items() - metrics(station.request("/metrics")).items() == set()
        assert b"ftyp" in station.request("/api/nodes/bed/timelapse.mp4")[:8]

        regions = "/api/nodes/bed/regions"
        station.request(regions, {"name": "pot-1", "box": [0, 0, 0.5, 0.5]})
        station.request(f"{regions}?name=drawn", method="DELETE")
        assert {each["name"] for each in station.json(regions)} == {"frame", "left", "pot-1"}
        silence = next(
            a for a in station.json("/api/alerts") if a["kind"] == "silent" and not a["cleared"]
        )
        station.request(f"/api/alerts/{silence['id']}", method="DELETE")
        assert next(a for a in station.json("/api/alerts") if a["id"] == silence["id"])["cleared"]


def test_rebuild_solves_the_stored_packets_again_and_keeps_the_results(site, today, tmp_path):
    site.copy(tmp_path)
    (file := tmp_path / "station.toml").write_text(
        site.settings.replace("BROKER", "mqtt://localhost")
    )
    before = set((tmp_path / "data/earlier").iterdir())
    done = today.run("sparsefield", "rebuild", "--config", file, "--data", tmp_path / "data")
    assert f"{sum(SENT.values())} frames" in done.stdout
    (kept,) = set((tmp_path / "data/earlier").iterdir()) - before
    assert losses(site.commands["dump"], reports.files(kept)) == []

    old, new = site.inputs / "dump", tmp_path / "dump"
    now = reports.by_commands(today, tmp_path / "data", new)
    assert not any(node["queued"] or node["failed"] for node in now["status"]["nodes"])
    for node in ("bed", "pot", "far"):
        assert (quality(new / node) - quality(old / node)).mean() > -TOLERANCE_DB
    tomograms = [np.load(folder / "soil/tomograms.npy") for folder in (old, new)]
    assert np.nanmean(abs(tomograms[0] - tomograms[1])) < 1  # of a range from 3 to 25


def test_upgraded_nodes_deliver_what_waited_and_nothing_twice(site, today, tmp_path):
    nodes = site.copy(tmp_path)
    on_air = len(nodes["far"].uplinks())
    with today.station(tmp_path, site.settings) as station:
        for name in ("bed", "pot", "soil"):
            nodes[name].run(today, station)
        nodes["far"].run(today)
        nodes["far"].relay(station, on_air)
        station.solved(**ALL)
        for name in ("bed", "pot"):  # A radio carries no date as old as these.
            assert capture_times(station, name) == hours(ALL[name])
        station.run("dump", "--out", tmp_path / "dump")
    assert len(reports.files(tmp_path / "dump/soil")["readings.csv"]) == 8
    # Only with its stored memory of the scene does a station go on where the release left off.
    scores = quality(tmp_path / "dump/bed")
    assert scores[SENT["bed"]] > scores[0] + 2


def test_an_upgraded_radio_knows_what_it_has_spent(site, today, tmp_path):
    node = site.copy(tmp_path)["slow"]
    before = node.uplinks()
    node.run(today, wait=5, status=75)
    assert before and node.uplinks() == before


def test_a_card_fills_the_frames_that_never_arrived(site, today, tmp_path):
    cards = [node.state for name, node in site.copy(tmp_path).items() if name in ("bed", "far")]
    today.run("sparsefield", "import", *cards, "--data", "data", "--out", "pairs", cwd=tmp_path)
    for name in ("bed", "far"):
        rows = reports.files(tmp_path / "pairs" / name)["errors.csv"]
        times = [captured(number).isoformat() for number in range(ALL[name])]
        assert [row["captured_utc"] for row in rows] == times
        assert min(float(row["psnr_db"]) for row in rows) > 18
        pairs = [np.asarray(Image.open(tmp_path / "pairs" / name / row["pair"])) for row in rows]
        assert np.array_equal(np.array(pairs)[:, :, :64], PICTURES[: ALL[name]])


@pytest.mark.parametrize("upgraded", ["station", "nodes"])
def test_either_side_can_be_upgraded_first(site, today, tmp_path, upgraded):
    serving, sending = (today, site.release) if upgraded == "station" else (site.release, today)
    nodes = {name: site.new_node(tmp_path, name) for name in SENT}
    files = "".join(
        f'nodes.soil.capacitance.{state} = "{site.inputs / state}.csv"\n'
        for state in ("empty", "full")
    )
    with serving.station(tmp_path, site.settings + files) as station:
        for name in ("soil", "bed", "pot"):
            nodes[name].run(sending, station)
        nodes["far"].run(sending)
        nodes["far"].relay(station)
        station.solved(**ALL | {"soil": 1})
        for name in ("bed", "pot"):  # A radio carries no date as old as these.
            assert capture_times(station, name) == hours(ALL[name])
        for name in ("bed", "far"):
            path = f"/api/nodes/{name}/curve?region=left"
            cover = site.http[path]["cover_percent"]
            assert station.json(path)["cover_percent"][: len(cover)] == pytest.approx(cover, abs=1)
        assert all(node["heartbeat"]["disk_free"] for node in station.json("/api/nodes"))
        station.run("dump", "--out", tmp_path / "dump")
    assert len(reports.files(tmp_path / "dump/soil")["summary.csv"]) == 8
    for name in ("bed", "pot", "far"):
        old, new = (quality(folder / "dump" / name) for folder in (site.inputs, tmp_path))
        assert (new[: len(old)] - old).mean() > -TOLERANCE_DB


def test_released_migrations_are_unedited_and_lead_to_the_schema_of_new_files(
    site, today, tmp_path
):
    def steps(version, data):
        """How the runner records a step is not part of it."""
        return [
            [sql for sql in each["statements"] if " migrations " not in sql]
            for each in version.noted("schema")
            if each["database"] == str(data / "station.db")
        ]

    new, upgraded = tmp_path / "new", tmp_path / "upgraded"
    with today.station(new, "", "--workers", 0) as station:
        site.new_node(new, "bed").run(today, station)
        site.copy(upgraded)["bed"].run(today, station)
    released, now = steps(site.release, site.folder / "data"), steps(today, new / "data")
    assert released and [step for step in released if step not in now] == []

    today.run("sparsefield", "status", "--data", upgraded / "data")
    wanted, found = reports.schemas(new), reports.schemas(upgraded)
    assert len(wanted) >= 3, "a store, a spool and a card"
    assert losses(wanted, found) + losses({name: found[name] for name in wanted}, wanted) == []


def test_enrolled_nodes_still_log_in(release, today, mosquitto_program, photos, tmp_path):
    folder, (port,) = tmp_path / "broker", free_ports(1)
    where = ("--dir", folder, "--host", "127.0.0.1", "--listen", "127.0.0.1", "--port", port)
    own = ("--user", getpass.getuser(), "--persistence", tmp_path / "queue")
    release.run("sparsefield", "broker-config", *where, *own)
    release.run("sparsefield", "enrol", "--dir", folder, "old", "upgraded", "leaver")
    handed_out = shutil.copytree(folder, tmp_path / "handed-out")

    today.run("sparsefield", "broker-config", *where, *own)
    today.run("sparsefield", "enrol", "--dir", folder, "new")
    today.run("sparsefield", "revoke", "--dir", folder, "leaver")

    def send(version, logins, name, wait=60, status=0):
        node = ("--config", logins / "nodes" / f"{name}.toml", "--state", tmp_path / name)
        camera = ("--camera", min(photos.iterdir()), "--once", "--wait", wait)
        return version.run("sparsefield-node", "run", *node, *camera, status=status).stderr

    with (
        contextlib.closing(Mosquitto(port, folder / "mosquitto.conf")),
        today.station(
            tmp_path, (handed_out / "station.toml").read_text(), "--workers", 0
        ) as station,
    ):
        send(release, handed_out, "old")
        send(today, handed_out, "upgraded")
        send(today, folder, "new")
        send(release, handed_out, "leaver", wait=1, status=75)
        assert {node["name"] for node in station.json("/api/nodes")} == {"old", "upgraded", "new"}


def test_a_saved_scene_and_encoder_carry_on(release, today, photos, tmp_path):
    (old := tmp_path / "old").mkdir()
    first, *_ = release.json("carry_on.py", photos, 0, 7, cwd=old)
    new = shutil.copytree(old, tmp_path / "new")
    (then,) = release.json("carry_on.py", photos, 7, 8, cwd=old)
    (now,) = today.json("carry_on.py", photos, 7, 8, cwd=new)
    assert now["psnr"] > then["psnr"] - TOLERANCE_DB > first["psnr"] + 1
    assert not now["as_if_new"]


@pytest.mark.parametrize(
    "sensing", ["--bytes 666 --expect-loss 0.3", "--bytes 51 --stills", "--ratio 50 --seed 3"]
)
def test_packet_files_are_reconstructed(release, today, photos, tmp_path, sensing):
    some = sorted(photos.iterdir())[:3]
    release.run("sparsefield-node", "measure", *some, "--out", tmp_path / "in", *sensing.split())
    for version, out in ((release, "old"), (today, "new")):
        version.run("sparsefield", "reconstruct", "in", "--out", out, cwd=tmp_path)
    gains = quality(tmp_path / "new") - quality(tmp_path / "old")
    assert len(gains) == 3 and gains.mean() > -TOLERANCE_DB


def test_pictures_that_the_release_stored_twice_become_one_with_the_regions_of_both(
    release, today, photos, tmp_path
):
    def send(version, station, region):
        (file := tmp_path / "node.toml").write_text(f"camera.regions.{region} = [0, 0, 0.5, 1]")
        node = ("--config", file, "--id", "bed", "--state", tmp_path / region, "--once")
        version.run(
            "sparsefield-node", "run", *node, "--camera", photos, "--broker", station.broker
        )

    with release.station(tmp_path) as station:
        send(release, station, "a")
        send(release, station, "b")
        station.solved(bed=16)
        station.run("dump", "--out", tmp_path / "old")
    with today.station(tmp_path) as station:
        station.run("dump", "--out", tmp_path / "new")
        send(today, station, "c")
        station.solved(bed=8)
        rows = reports.content("crop.csv", station.request("/api/crop.csv"))
    assert sorted(row["region"] for row in rows) == sorted(["frame", "a", "b", "c"] * 8)
    old, new = (sorted(tmp_path.glob(f"{name}/bed/*.png")) for name in ("old", "new"))
    assert [path.read_bytes() for path in new] == [path.read_bytes() for path in old[8:]]
