import datetime
import io
import os

import numpy as np
import pytest
from PIL import Image

from export.pictures import reading
from export.pictures.reading import read_collection
from export.pictures.validation import Scores, no_better_for, worse_for
from node.cameras.originals import Keeper
from node.encoder import Encoder
from node.protocol.card import Entry, Setup
from node.settings import Sensing
from node.support.clock import Moment

FIRST = datetime.datetime(2024, 5, 1, 8)


def write_days(folder, days, a_day=4, name="{:%Y%m%d_%H%M}", shade=100):
    """Each picture's red is its day's number."""
    for day in days:
        for hour in range(a_day):
            when = FIRST + datetime.timedelta(days=day, minutes=20 * hour)
            path = folder / f"{name.format(when)}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (64, 64), (day, shade, shade)).save(path)
            os.utime(path, (when.timestamp(),) * 2)


def days_in(pictures):
    return sorted(set(pictures.fitted()[:, 0, 0, 0].tolist()))


@pytest.mark.parametrize("name", ["{:%Y%m%d_%H%M}", "{0:%M-%b%d}", "{0:%d}/{0:%H%M}"])
def test_the_latest_whole_days_are_held_out_however_the_files_are_named(tmp_path, name):
    write_days(tmp_path, range(15), name=name)
    training, held = read_collection([tmp_path]).split()
    assert days_in(training) == list(range(13)) and days_in(held) == [13, 14]


def test_no_camera_trains_on_a_day_that_another_is_scored_on(tmp_path):
    write_days(tmp_path / "a", range(10))
    write_days(tmp_path / "b", range(9), a_day=6)
    training, held = read_collection([tmp_path]).split()
    assert max(days_in(training)) < min(days_in(held)) == 8


def test_one_days_pictures_are_split_by_name(tmp_path):
    write_days(tmp_path, [0], a_day=30)
    pictures = read_collection([tmp_path])
    assert pictures.held_since is None and list(map(len, pictures.split())) == [28, 2]


def test_a_long_season_is_sampled_evenly_and_its_nights_are_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_SITE_PICTURES", 40)
    write_days(tmp_path, range(10), a_day=8)
    write_days(tmp_path, range(10), name="{:%Y%m%d_23%M}", a_day=3, shade=3)
    fitted = read_collection([tmp_path]).fitted()
    assert len(fitted) < 40 and (fitted[..., 1] == 100).all()
    assert set(fitted[:, 0, 0, 0]) == set(range(10))


def test_a_nodes_originals_are_framed_as_the_node_framed_them(tmp_path):
    scene, file = np.full((120, 320, 3), 200, np.uint8), io.BytesIO()
    scene[:, 160:] = 90
    Image.fromarray(scene).save(file, "PNG")
    packets = Encoder(Sensing(size=(85, 64))).encode(scene[:64, :85])
    keeper = Keeper(tmp_path / "originals", Setup("bed", (0.5, 0, 0.5, 1), ()), 1e7, 0)
    for day in range(10):
        moment = Moment.dated(FIRST.timestamp() + 86400 * day)
        assert not keeper.keep(Entry(1, day, moment, packets), file.getvalue(), False)
    keeper.close()
    training, held = read_collection([tmp_path]).split()
    assert held.fitted().shape == (1, 64, 85, 3) and (training.fitted() == 90).all()
    assert training.scenes(np.random.default_rng(0), 3).shape == (3, 64, 64, 3)


def test_a_model_is_judged_for_each_kind_of_frame_and_for_shaped_ones_by_the_time_lapse():
    def scores(dense, alone, lapse, change):
        return Scores({}, {"dense": dense}, {"alone": alone}, {"lapse": lapse}, {"change": change})

    before = scores(20, 20, 22, 25)
    assert no_better_for(before, scores(21, 23, 22, 26)) == ["shaped"]
    assert worse_for(before, scores(21, 23, 22, 26)) == []
    assert worse_for(before, scores(19, 19, 23, 24.9)) == ["dense", "change"]
