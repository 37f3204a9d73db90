import os
import struct
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from PIL import ExifTags, Image

from node.pictures.dates import picture_moment, picture_time

BERLIN = ZoneInfo("Europe/Berlin")
MODIFIED = "2024-03-01T08:00:00Z"


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def write(path, modified=MODIFIED, **tags):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[tag]: tags[tag] for tag in tags})
    Image.new("RGB", (8, 8)).save(path, exif=exif.tobytes())
    if modified is not None:
        os.utime(path, (0, seconds(modified)))
    return path


NAMES = {
    "20210519T061213Z": "2021-05-19T06:12:13Z",
    "2017-05-10_06.30.00": "2017-05-10T06:30:00+02:00",
    "cam0_1619690049": "2021-04-29T09:54:09Z",
    "1619690049500": "2021-04-29T09:54:09.5Z",
    "IMG_20210119_061213": "2021-01-19T06:12:13+01:00",
    "harvard_2017_05_10_063005": "2017-05-10T06:30:05+02:00",
    "2021-05-19_0612": "2021-05-19T06:12:00+02:00",
    "01-20210519061213-0100": "2021-05-19T06:12:13+02:00",
    "2021-05-19T06:12:13-05:00": "2021-05-19T06:12:13-05:00",
    "bed 2021-05-19 at 6.12.13 PM": "2021-05-19T18:12:13+02:00",
    "0001-0000000012-20210519T061213Z": "2021-05-19T06:12:13Z",
    "plot 7 2021-05-19": "2021-05-19T12:00:00+02:00",
    "2021_6_1_10_15": "2021-06-01T10:15:00+02:00",
    "2021_10_10_9_15": "2021-10-10T09:15:00+02:00",
    "2021_10_11_10_5": "2021-10-11T10:05:00+02:00",
    "2021-6-1 10-15-7": "2021-06-01T10:15:07+02:00",
    "2021.6.1_9.5.30": "2021-06-01T09:05:30+02:00",
    "2021-06-01_1015_2": "2021-06-01T10:15:00+02:00",
    "2021-06-01_10-15-30_2": "2021-06-01T10:15:30+02:00",
    "2021-06-01_10-15_2": "2021-06-01T10:15:00+02:00",
    "20210601_101530123_2": "2021-06-01T10:15:30+02:00",
    "2021-6-1": "2021-06-01T12:00:00+02:00",
    "2024-03-01": MODIFIED,
    "05-10-2017": MODIFIED,
    "1015120000": MODIFIED,
    "20211345T061213Z": MODIFIED,
    "20000101_000312": MODIFIED,
    "20990519T061213Z": MODIFIED,
    "0007": MODIFIED,
}


@pytest.mark.parametrize("name", NAMES)
def test_a_date_in_the_name_is_read_if_it_is_possible(name, tmp_path):
    assert picture_time(write(tmp_path / f"{name}.png"), BERLIN).time == seconds(NAMES[name])


@pytest.mark.parametrize(
    ("name", "stamp", "offset", "expected"),
    [
        ("20200101T000000Z.jpg", "2021:05:19 06:12:13", "-07:00", "2021-05-19T13:12:13Z"),
        ("a.png", "2021:05:19 06:12:13", "+05:45", "2021-05-19T00:27:13Z"),
        ("2020-01-01_0000.webp", "2021:05:19 06:12:13", "   :  ", "2021-05-19T04:12:13Z"),
        ("20210519T061213Z.jpg", "2021:05:19 07:12:13", "", "2021-05-19T06:12:13Z"),
        ("a.jpg", "1970:01:01 00:03:10", "", MODIFIED),
        ("a.jpg", "0000:00:00 00:00:00", "", MODIFIED),
    ],
)
def test_exif_comes_first_unless_only_the_name_gives_a_zone(
    name, stamp, offset, expected, tmp_path
):
    path = write(tmp_path / name, DateTimeOriginal=stamp, OffsetTimeOriginal=offset)
    assert picture_time(path, BERLIN).time == seconds(expected)


@pytest.mark.parametrize("written", ["2023-10-29T00:30:00Z", "2023-10-29T01:30:00Z"])
def test_the_hour_that_comes_twice_is_told_apart(written, tmp_path):
    path = write(tmp_path / "2023-10-29_02.30.00.png", written)
    assert picture_time(path, BERLIN).time == seconds(written)


def moment_of(path, seen_written=False):
    return picture_moment(picture_time(path), seen_written)


def test_only_a_picture_dated_by_this_boards_clock_goes_by_its_age(tmp_path, monkeypatch):
    assert moment_of(write(tmp_path / "new.png", None)).age() < 60
    assert moment_of(write(tmp_path / "unset.png", "1970-01-01T00:05:00Z")).age() < 60
    monkeypatch.setattr(time, "time", lambda: 302.0)
    assert moment_of(tmp_path / "unset.png").clock == 300
    old = moment_of(write(tmp_path / "20210519T061213Z.png", "1970-01-01T00:05:00Z"))
    assert (old.clock, old.synced, old.age()) == (seconds("2021-05-19T06:12:13Z"), True, None)


SPLIT = {
    "2021/06/01/120500": "2021-06-01T12:05:00",
    "2021/6/1/9_5": "2021-06-01T09:05:00",
    "2021/06/01_1205": "2021-06-01T12:05:00",
    "2021/0601_120507": "2021-06-01T12:05:07",
    "2021-06/01-12-05-07": "2021-06-01T12:05:07",
    "2021/June/1/cam2_12.05": "2021-06-01T12:05:00",
    "2021/06 Jun/01/0000": "2021-06-01T00:00:00",
    "plot 2021-06-01/cam 1/12h05": "2021-06-01T12:05:00",
    "20210601/cam1_120507": "2021-06-01T12:05:07",
    "2021-06-01/12/05": "2021-06-01T12:05:00",
    "2021-06-01/6.12.13 PM": "2021-06-01T18:12:13",
    "2020-01-01/2021/05/plot_2021_06_01_120500": "2021-06-01T12:05:00",
}


def write_below(folder, name, *modified):
    (folder / name).parent.mkdir(parents=True)
    return write(folder / f"{name}.png", *modified)


@pytest.mark.parametrize("name", SPLIT)
def test_a_date_may_start_in_a_folders_name(name, tmp_path):
    taken = picture_time(write_below(tmp_path, name), BERLIN)
    assert (taken.time, taken.guessed) == (seconds(SPLIT[name] + "+02:00"), False)


@pytest.mark.parametrize(
    "name", ["IMG_1205", "0012", "000123", "RCNX0001", "P1010101", "bed 4-5", "0105"]
)
@pytest.mark.parametrize(
    ("modified", "expected"),
    [(MODIFIED, "2021-06-01T12:00:00+02:00"), ("2021-05-20T07:00:00Z", "2021-05-20T07:00:00Z")],
)
def test_a_counter_in_a_days_folder_is_no_time(name, modified, expected, tmp_path):
    path = write_below(tmp_path, f"2021-06-01/{name}", modified)
    write(path.with_stem("0099"))
    taken = picture_time(path, BERLIN)
    assert (taken.time, taken.guessed) == (seconds(expected), True)


def test_a_trail_cameras_time_is_read_from_its_maker_note(tmp_path):
    note = struct.pack("<H20x6H40x", 0xF101, 7, 30, 9, 6, 15, 2021)
    taken = picture_time(write(tmp_path / "RCNX0001.JPG", MakerNote=note), BERLIN)
    assert (taken.time, taken.guessed) == (seconds("2021-06-15T09:30:07+02:00"), False)
