import os
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from PIL import ExifTags, Image

from node.cameras.picture_time import picture_moment, picture_time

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


def test_only_a_picture_dated_by_this_boards_clock_goes_by_its_age(tmp_path, monkeypatch):
    assert picture_moment(write(tmp_path / "new.png", None)).age() < 60
    assert picture_moment(write(tmp_path / "unset.png", "1970-01-01T00:05:00Z")).age() < 60
    monkeypatch.setattr(time, "time", lambda: 302.0)
    assert picture_moment(tmp_path / "unset.png").clock == 300
    old = picture_moment(write(tmp_path / "20210519T061213Z.png", "1970-01-01T00:05:00Z"))
    assert (old.clock, old.synced, old.age()) == (seconds("2021-05-19T06:12:13Z"), True, None)
