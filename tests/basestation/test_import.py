import csv
import dataclasses
import shutil
import time

import numpy as np
import pytest
from PIL import Image

from basestation.admin.importing import card_import
from basestation.admin.importing.dating import Dated, date_frames
from basestation.config import load_config
from basestation.data_folder import open_store
from basestation.ingest.arrivals import Arrival
from basestation.ingest.recorder import Recorder, Tally
from basestation.pictures import Decoder
from basestation.pictures.quality import psnr
from basestation.store.database import transaction
from basestation.support.picture_files import pixels_of
from node.errors import SparsefieldError
from node.pictures import fit_picture
from node.protocol.radio_tags import EPOCHS
from node.support.clock import Moment
from tests.capturing import capture
from tests.processes import Station, wait_for
from tests.scenes import time_lapse
from tests.wire import Sender, envelope_of

TIMES = [1621404000 + 3600 * hour for hour in range(6)]
IN_ORDER = "FROM frames f JOIN streams s ON s.id = stream_id {} ORDER BY captured"


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    """A card, the frames that its node made, and the pictures that it measured."""
    folder = tmp_path_factory.mktemp("season")
    images = [Image.fromarray(picture) for picture in time_lapse(len(TIMES), size=(160, 120))]
    for when, image in zip(TIMES, images, strict=True):
        image.save(folder / f"cam0_{when}.png")
    settings = "crop = [0.25, 0, 0.75, 1]\nregions.north = [0, 0, 1, 0.5]"
    frames = capture(folder / "state", "--camera", folder, camera=settings).frames
    measured = [fit_picture(image.crop((40, 0, 160, 120)), (64, 64)) for image in images]
    return folder / "state" / "originals", frames, measured


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path, create=True) as db:
        yield db


@pytest.fixture
def fill(store, tmp_path, monkeypatch):
    """Imports without solving."""
    monkeypatch.setattr(card_import, "solve_queued", lambda *_: None)
    config = load_config(None, {"data": tmp_path})
    return lambda card, name=None: "\n".join(
        card_import.import_card(store, config, card, name, None)
    )


def some_of(frames):
    """The first and fourth are lost, the last too, and the third in part."""
    return [frames[1], dataclasses.replace(frames[2], packets=frames[2].packets[1:]), frames[4]]


def record(db, name, frames):
    recorder = Recorder(db, load_config(None).station.limits)
    with transaction(db):
        for frame in frames:
            recorder.record(Arrival(name, frame, time.time(), 0, print), Tally())


def column(db, name, join=""):
    return [row[0] for row in db.execute(f"SELECT {name} {IN_ORDER.format(join)}")]


def check_as_if_nothing_was_lost(data, season):
    decoder, scene, expected = Decoder(), None, []
    for frame in season[1]:
        result = decoder.decode(frame.packets, scene=scene)
        scene = result.scene
        expected.append(result.picture)
    with open_store(data) as db:
        pictures = list(map(pixels_of, column(db, "file", "JOIN pictures ON frame_id = f.id")))
        assert column(db, "captured") == TIMES
        assert {row[0] for row in db.execute("SELECT captured FROM readings")} == set(TIMES)
        assert [row[0] for row in db.execute("SELECT name FROM rosters")] == ["north"]
    np.testing.assert_allclose(pictures, expected, atol=1)
    return pictures


def test_a_running_station_is_filled_in_order_and_the_error_is_true(season, command, tmp_path):
    (card, frames, measured), out = season, tmp_path / "pairs"
    with Station(tmp_path, "--workers", 1) as station:
        with Sender(station.broker, "cam") as sender:
            for frame in some_of(frames):
                sender.send(frame)
        wait_for(lambda: station.count("frames") == 3 and station.count("pictures"), "a picture")
        traffic = (
            station.query("SELECT * FROM traffic"),
            station.query("SELECT last_seen FROM nodes"),
        )
        said = command("sparsefield", "import", card, "--data", station.data, "--out", out).stdout
        assert traffic[0] == station.query("SELECT * FROM traffic")
        assert traffic[1] == station.query("SELECT last_seen FROM nodes")
    assert "2 already here, 3 filled, 1 completed" in said
    pictures = check_as_if_nothing_was_lost(station.data, season)
    rows = list(csv.DictReader((out / "cam/errors.csv").read_text().splitlines()))
    scores = list(map(psnr, measured, pictures))
    assert [float(row["psnr_db"]) for row in rows] == pytest.approx(scores, abs=0.01)
    assert f"PSNR {np.mean(scores):.1f} dB" in said
    pair = np.asarray(Image.open(out / "cam" / rows[3]["pair"]))
    assert (pair == np.hstack([measured[3], pictures[3]])).all()


def test_a_stopped_station_is_filled_from_radio_frames_once(season, store, command, tmp_path):
    card, frames, _ = season
    # A radio carries little of the epoch, and no old photograph's date.
    cut = {"epoch": frames[0].epoch % EPOCHS, "clock": 0.0, "synced": False}
    short = [dataclasses.replace(frame, **cut) for frame in some_of(frames)]
    record(store, "cam", short)
    first = command("sparsefield", "import", card.parent, "--data", tmp_path).stdout
    check_as_if_nothing_was_lost(tmp_path, season)
    before = list(store.iterdump())
    again = command("sparsefield", "import", card, "--data", tmp_path).stdout
    assert list(store.iterdump()) == before
    assert "6 already here, 0 filled" in again and again.split("\n")[1:] == first.split("\n")[3:]

    store.execute("UPDATE pictures SET model = 'site'")
    store.execute("DELETE FROM frames WHERE sequence = 3")
    refusal = command("sparsefield", "import", card, "--data", tmp_path, status=1).stderr
    assert "give its --config" in refusal
    assert column(store, "model", "JOIN pictures ON frame_id = f.id") == ["site"] * 5


def test_an_old_card_goes_before_the_nodes_present_frames(season, store, fill):
    record(store, "cam", [envelope_of(0), envelope_of(1)])
    fill(season[0])
    record(store, "cam", [envelope_of(2)])
    assert column(store, "sequence") == [0, 1, 2, 3, 4, 5, 0, 1, 2]
    assert not store.execute("PRAGMA foreign_key_check").fetchall()


def test_a_node_that_the_station_knows_by_another_name_is_not_doubled(season, store, fill):
    record(store, "eui-01", some_of(season[1]))
    with pytest.raises(SparsefieldError, match="--node eui-01"):
        fill(season[0])
    assert "3 filled" in fill(season[0], "eui-01")
    assert len(column(store, "sequence")) == 6


def test_damage_is_counted_and_the_rest_is_imported(season, store, fill, tmp_path):
    card = shutil.copytree(season[0], tmp_path / "card")
    pictures = sorted(card.glob("*.png"))
    pictures[0].unlink()
    shutil.copy(pictures[2], pictures[1])
    index, packet = (card / "frames.db").read_bytes(), season[1][5].packets[0]
    (card / "frames.db").write_bytes(index.replace(packet[:40], bytes(40)))
    said = fill(card)
    for words in (
        "5 filled",
        "1 frames on the card are damaged",
        "1 originals that",
        "1 originals are",
    ):
        assert words in said
    assert len(column(store, "name", "JOIN originals ON frame_id = f.id")) == 3
    (card / "frames.db").write_bytes(index[:5000])
    with pytest.raises(SparsefieldError, match=r"frames\.db cannot be read"):
        fill(card)


NOW = 1_800_000_000.0


@pytest.mark.parametrize(
    ("moments", "stored", "expected"),
    [
        ([(50, "a", 50), (650, "a", 650)], {1: NOW - 100}, [NOW - 700, NOW - 100]),
        (
            [(30, boot, 30) for boot in "abcd"],
            {0: NOW - 900, 3: NOW},
            [NOW - 900, NOW - 600, NOW - 300, NOW],
        ),
        (
            [(NOW - 5000, "a", 9), (NOW - 4900, "b", 9), (NOW - 1000, "c", 9)],
            {0: NOW - 4000, 2: NOW},
            [NOW - 4000, NOW - 3900, NOW],
        ),
        ([(NOW - 50, "a", 9), (NOW - 20, "b", 9)], {}, [NOW - 50, NOW - 20]),
        ([(10, "a", 10), (70, "a", 70)], {}, [NOW - 60, NOW]),
    ],
    ids=["same boot", "1970 at each wake", "slow clock", "nothing heard", "nothing known"],
)
def test_lost_frames_are_dated_by_those_that_arrived(moments, stored, expected):
    moments = [Moment(clock, False, boot, uptime) for clock, boot, uptime in moments]
    known = {at: Dated(when, "age") for at, when in stored.items()}
    assert [dated.time for dated in date_frames(moments, known, NOW)] == expected
