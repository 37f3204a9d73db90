"""A picture is stored once, and two nodes under one id are kept apart."""

import dataclasses
import shutil

import pytest

from basestation.admin.dump import dump_store
from basestation.admin.rebuild import requeue_nodes
from basestation.store.frames import frame_count
from tests.basestation.season.rig import DAY, HOUR, START, Camera, Sensor, number_of, photo


def send_folder(rig, late=0, **settings):
    camera = Camera(rig, "cam", "dated", **settings)
    for number in range(4):
        camera.send(photo(number), START - DAY + number * HOUR + late)
    rig.settle()


def numbers(rig, node, region="frame"):
    return [number_of(row["brightness"]) for row in rig.rows(node, region)]


def pictures(rig):
    rig.settle()
    return [tuple(row) for row in rig.db.execute("SELECT * FROM pictures")]


@pytest.mark.parametrize("marks", [(0, 0, 0), (1, 1, 1), (0, 1, 0), (1, 0, 1)], ids=str)
def test_a_folder_sent_again_adds_its_new_regions_and_no_row(rig, marks, tmp_path):
    send_folder(rig, fingerprints=marks[0], regions=("a",))
    send_folder(rig, fingerprints=marks[1], regions=("b", "a"))
    before = pictures(rig)
    send_folder(rig, fingerprints=marks[2], regions=("c",), way="in two packets")
    rows, shown = rig.rows("cam"), pictures(rig)
    assert sorted(row["region"] for row in rows) == sorted(["frame", "a", "b", "c"] * 4)
    assert rig.summary("cam").frames == frame_count(rig.db) == len(shown) == 4
    assert dump_store(rig.db, tmp_path / "out") == {"cam": 4}
    assert not set(before) & set(shown)

    assert requeue_nodes(rig.data, None) == 4
    assert (rig.rows("cam"), pictures(rig)) == (rows, shown)


def test_a_fingerprint_finds_a_photograph_whose_time_has_changed(rig):
    send_folder(rig, fingerprints=True)
    rows = rig.rows("cam")
    send_folder(rig, late=900, fingerprints=True)
    assert rig.rows("cam") == rows


@pytest.mark.parametrize("fingerprints", [False, True])
def test_two_pictures_of_one_moment_are_both_kept(rig, fingerprints):
    camera = Camera(rig, "cam", "dated", fingerprints=fingerprints)
    # A mirror image has the same readings, so only its fingerprint tells it apart.
    for picture in (photo(1), photo(2), *[photo(2)[::-1].copy()] * fingerprints):
        camera.send(picture, START - DAY)
    assert numbers(rig, "cam") == [1, 2, 2][: 2 + fingerprints]


@pytest.mark.parametrize("cloned", [False, True])
def test_two_live_nodes_under_one_id_are_told_of_and_kept_apart(rig, cloned):
    first = Camera(rig, "cam", regions=("a",))
    first.film([photo(0)])
    second = dataclasses.replace(first) if cloned else Camera(rig, "cam", regions=("a",))
    for number in range(1, 7):
        second.film([photo(100 + number)])
        first.film([photo(number)])
    assert rig.alerts() == [("twin", False)] and "cam~2" in rig.told[-1].message
    curves = [numbers(rig, node) for node in ("cam", "cam~2")]
    if cloned:  # Nothing tells their first frames apart.
        curves = sorted(curve[-5:] for curve in curves)
        assert curves == [[*range(2, 7)], [*range(102, 107)]]
    else:
        assert curves == [[*range(7)], [*range(101, 107)]] and len(rig.rows("cam~2", "a")) == 6
        assert [rig.summary(node).frames for node in ("cam", "cam~2")] == [7, 6]
        first.film([photo(0)] * 3, every=DAY)
        assert rig.alerts() == [("twin", False), ("twin", True)]


def test_two_sensors_under_one_id_are_kept_apart(rig):
    sensors = {0.2: Sensor(rig, "soil"), 0.7: Sensor(rig, "soil")}
    for _ in range(4):
        for fill, sensor in sensors.items():
            rig.wait(60)
            sensor.send(fill)
            rig.settle()
    assert [round(rig.summary(n).sensor.fraction, 1) for n in ("soil", "soil~2")] == [0.2, 0.7]
    counts = rig.db.execute("SELECT count(*) FROM tomograms GROUP BY node_id").fetchall()
    assert [count for (count,) in counts] == [4, 4]


@pytest.mark.parametrize("story", ["AAABBB", "AABAA", "AABAABAA", "AAArrrrr", "AzAzAzAzAz"])
def test_swaps_spares_restored_cards_and_archives_are_one_node(rig, story):
    cards = {"A": Camera(rig, "cam"), "B": Camera(rig, "cam"), "z": Camera(rig, "cam", "dated")}
    cards["r"] = dataclasses.replace(cards["A"], sequence=1)
    for number, card in enumerate(story):
        rig.wait(HOUR)
        cards[card].send(photo(number), rig.clock.now - 300 * DAY * (card == "z"))
    assert sorted(numbers(rig, "cam")) == list(range(len(story))) and rig.alerts() == []


def test_a_twins_card_fills_the_twin(rig):
    cameras = Camera(rig, "cam", "synced"), Camera(rig, "cam", "synced", keeps_card=True)
    for number in range(8):
        cameras[number % 2].film([photo(number)])
    cameras[1].capture(photo(9), rig.clock.now + 1)
    assert "4 originals are paired" in rig.import_card(cameras[1])
    assert (numbers(rig, "cam"), numbers(rig, "cam~2")) == ([0, 2, 4, 6], [1, 3, 5, 7, 9])


@pytest.mark.parametrize("refilled_by", ["its card", "a restored card"])
def test_change_frames_outlast_another_frame_under_a_deleted_ones_number(rig, refilled_by):
    camera = Camera(rig, "cam", "synced", way="changes", keeps_card=True)
    camera.film(map(photo, range(3)), every=DAY)
    assert rig.retain(days=1.5) == 1
    if refilled_by == "its card":
        rig.import_card(camera)
    else:
        shutil.rmtree(rig.folder / f"state-{camera.epoch}")
        dataclasses.replace(camera, sequence=0).film([photo(9)])
    requeue_nodes(rig.data, None)
    assert numbers(rig, "cam") == ([0, 1, 2] if refilled_by == "its card" else [1, 2, 9])
