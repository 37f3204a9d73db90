import time
from datetime import UTC, datetime

import pytest

from basestation.ingest.timing import capture_time
from node.cameras import folder as watching
from node.errors import SparsefieldError
from node.hours import Hours
from node.packet import parse
from node.support import clock
from tests.capturing import capture, configure
from tests.processes import write_pictures

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("text", "inside"),
    [("6-20", [6, 12, 19]), ("06:30 – 24:00", [12, 19, 20]), ("20:00-6.00", [0, 20])],
)
def test_hours_may_pass_midnight(text, inside):
    hours = Hours.parse(text, UTC)
    assert [hour for hour in (0, 6, 12, 19, 20) if hours.include(hour * 3600)] == inside


@pytest.mark.parametrize(
    ("now", "synced", "more", "frames"),
    [
        (NOON, True, "", 1),
        (NOON, True, 'timezone = "Pacific/Auckland"', 0),
        (NOON - 10 * 3600, True, "", 0),
        (NOON - 10 * 3600, False, "", 1),
        (NOON - 10 * 3600, False, "trust_clock = true", 0),
        (300.0, False, "trust_clock = true", 1),
    ],
)
def test_night_is_skipped_only_by_a_trusted_clock(
    now, synced, more, frames, state, photo, monkeypatch
):
    monkeypatch.setattr(time, "time", lambda: now)
    monkeypatch.setattr(clock, "_is_synced", lambda: synced)
    settings = more if "timezone" in more else f'{more}\ntimezone = "UTC"'
    done = capture(state, "--camera", photo, "--hours", "06:00-20:00", camera=settings)
    assert (len(done.frames), done.error) == (frames, None)


def test_a_picture_that_never_changes_is_reported_once(state, photo, monkeypatch):
    failures = []
    for hours in (0, 2, 4, 6):
        monkeypatch.setattr(time, "time", lambda hours=hours: NOON + 3600 * hours)
        failures.append((done := capture(state, "--camera", photo)).failures)
    assert failures == [0, 0, 1, 1] and len(done.frames) == 4


def test_a_watched_folder_that_gets_nothing_is_reported(state, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "IDLE_HOURS", 0)
    done = capture(state, "--camera", tmp_path, until=lambda spool: spool.counters().failures)
    assert "no new picture" in done.last_failure and done.error is None


def test_old_photographs_go_in_capture_order_and_keep_their_dates(state, tmp_path):
    names = ["a_2017-05-12_06.30.00", "b_2017-05-11_23.00.00", "c_2017-05-10_12.00.00", "d"]
    folder = write_pictures(tmp_path / "in", 4)
    for path, name in zip(sorted(folder.iterdir()), names, strict=True):
        path.rename(path.with_stem(name))
    frames = capture(state, "--camera", folder, camera='timezone = "Asia/Tokyo"').frames
    levels = [parse(frame.packets[0]).crop.frame.brightness for frame in frames]
    assert len(levels) == 4 and levels == [sorted(levels)[at] for at in (2, 1, 0, 3)]
    times = [capture_time(frame, time.time(), None)[0] for frame in frames]
    assert times == pytest.approx([1494385200, 1494511200, 1494538200, time.time()], abs=60)
    by_day = 'timezone = "Asia/Tokyo"\nhours = "6-20"'
    frames = capture(tmp_path / "other", "--camera", folder, camera=by_day).frames
    assert [frame.clock for frame in frames[:2]] == [1494385200, 1494538200]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('path = "a"\nhours = "dawn"', "06:00-20:30"),
        ('path = "a"\nhours = "6-25"', "06:00-20:30"),
        ('path = "a"\ntimezone = "Berlin"', "Europe/Berlin"),
        ('path = "a"\ncrop = [0, 0, 640, 480]', "shares of its sides"),
        ('path = "a"\ncommand = "b"', "keep one"),
        ('command = "say \'a"', "quotation"),
        ('url = "rtsp://127.0.0.1:1/a"', "ffmpeg"),
    ],
)
def test_a_mistake_in_the_camera_table_is_explained(settings, message, state):
    with pytest.raises(SparsefieldError, match=message):
        configure(state, camera=settings)
