"""Newest, alerts, memory, dump and retention follow capture time."""

import csv

import numpy as np
import pytest

from basestation.admin.dump import dump_store
from basestation.admin.rebuild import requeue_nodes
from node.support.sqlite import used_bytes
from tests.basestation.season.rig import DAY, HOUR, START, Camera, Sensor, number_of, photo

USUAL = [photo(60)] * 12
BLOCKED = [np.full_like(photo(0), (60, 110, 50))] * 5


def errors(rig):
    return [float(row["picture_error"]) for row in rig.rows("cam")]


def test_the_usual_card_is_shown_and_judged_again_after_a_spare(rig):
    usual, spare = Camera(rig, "cam"), Camera(rig, "cam")
    usual.film(USUAL)
    spare.film(USUAL[:1])
    usual.film(BLOCKED)
    assert rig.summary("cam").picture.captured == rig.clock.now
    assert rig.alerts() == [("blocked", False)]


def test_older_photographs_build_on_each_other_and_leave_the_present_alone(rig, tmp_path):
    camera = Camera(rig, "cam", "dated")
    camera.film(USUAL[:4])
    for hour, picture in enumerate(USUAL + BLOCKED):
        camera.send(picture, START - 9 * DAY + hour * HOUR)
    assert rig.summary("cam").picture.captured == rig.clock.now and rig.alerts() == []
    camera.film(USUAL[:1])
    found = errors(rig)
    assert found[5] < found[0]
    ends = [row[0] for row in rig.db.execute("SELECT captured FROM memories ORDER BY id")]
    assert ends == [rig.clock.now, START - 9 * DAY + 16 * HOUR]

    dump_store(rig.db, tmp_path / "out")
    rows = list(csv.DictReader((tmp_path / "out/cam/pictures.csv").read_text().splitlines()))
    for column in ("file", "captured_utc"):
        assert [row[column] for row in rows] == sorted({row[column] for row in rows})


def test_a_sensors_newest_and_its_dump_follow_capture_time(rig, tmp_path):
    usual, spare = Sensor(rig, "soil"), Sensor(rig, "soil")
    for sensor, fill, ago in ((usual, 0.2, 0), (spare, 0.4, 0), (usual, 0.6, 0), (spare, 0.1, DAY)):
        rig.wait(HOUR)
        sensor.send(fill, ago)
    assert rig.summary("soil").sensor.fraction == pytest.approx(0.6, abs=0.02)
    dump_store(rig.db, tmp_path / "out")
    rows = csv.DictReader((tmp_path / "out/soil/summary.csv").read_text().splitlines())
    assert [round(float(row["fraction"]), 1) for row in rows] == [0.1, 0.2, 0.4, 0.6]


def test_a_size_limit_deletes_an_old_card_before_yesterdays_frames_and_says_so(rig, caplog):
    old = Camera(rig, "cam", "synced", keeps_card=True)
    for number in range(20):
        old.capture(photo(number), START - 300 * DAY + number * HOUR)
    Camera(rig, "cam").film(map(photo, range(100, 105)))
    rig.import_card(old)
    rig.settle()
    with caplog.at_level("INFO"), pytest.MonkeyPatch.context() as patch:
        patch.setattr("basestation.config.check_range", lambda *_: None)  # under its 1 MB
        deleted = rig.retain(megabytes=(used_bytes(rig.db) - 30_000) / 1e6)
    left = [number_of(row["brightness"]) for row in rig.rows("cam")]
    assert 0 < deleted < 20 and left == [*range(deleted, 20), *range(100, 105)]
    assert f"retention deleted {deleted} frames of cam, captured from 2026-03-21" in caplog.text


def test_frames_solved_before_a_restart_are_judged_after_it_and_only_once(rig):
    camera = Camera(rig, "cam")
    camera.film(USUAL)
    for picture in BLOCKED:
        rig.wait(HOUR)
        camera.send(picture)
    rig.solve()
    rig.restart()
    assert rig.alerts() == [("blocked", False)]
    camera.film(USUAL[:3])
    requeue_nodes(rig.data, None)
    rig.restart()
    assert rig.alerts() == [("blocked", False), ("blocked", True)]
