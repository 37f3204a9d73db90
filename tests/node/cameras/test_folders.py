import contextlib
import os
import shutil
import time

import pytest
from PIL import Image

from basestation.admin.importing.dating import date_frames
from basestation.admin.importing.reader import open_card
from basestation.ingest.timing import capture_time
from node.cameras import folder as reading
from node.cameras.sent import stamp_of
from node.pictures import list_pictures
from node.protocol.envelope import Envelope
from node.radio.backlog import _age
from node.transport.spool import Spool
from tests.capturing import capture
from tests.scenes import bed_picture

JUNE = 1_622_548_800
NAMES = [f"plot_2021_06_0{day}_120000.jpg" for day in (1, 2, 3)]


def put(folder, *names, modified=None):
    for frame, name in enumerate(names):
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(bed_picture(frame)).save(path)
        if modified:
            os.utime(path, (modified, modified))
    return folder


def listed(folder, **options):
    return [str(path.relative_to(folder)) for path in list_pictures([folder], **options)]


def test_sub_folders_are_read_but_not_hidden_ones_thumbnails_or_a_nodes_own(tmp_path):
    wanted = ["2021/9/30/1200.jpg", "2021/10/1/0900.jpg", "green-thumb bed/a.jpg"]
    unwanted = [".sync/old/a.jpg", "2021/@eaDir/a.jpg/b.jpg", "Thumbs/a.jpg", "2021/a_thumb.jpg"]
    folder = put(tmp_path / "in", *wanted, *unwanted)
    (folder / "2021/loop").symlink_to(folder)
    (folder / "up").symlink_to(put(tmp_path, "outside.png"))
    (folder / "today").symlink_to(folder / "2021/10/1")
    for _ in range(2):
        done = capture(folder / "state", "--camera", folder)
        assert (len(done.frames), done.failures, done.error) == (3, 0, None)
    assert listed(folder) == wanted
    assert any(name.startswith("state/originals") for name in listed(folder, cards=True))


def test_undated_files_go_by_their_times_but_a_copy_of_them_by_name(tmp_path):
    for offset, name in enumerate(["10.png", "2.png", "1.png"]):
        put(tmp_path, name, modified=JUNE + offset)
    put(tmp_path, "99.png", modified=JUNE - 3600)
    assert listed(tmp_path) == ["99.png", "1.png", "2.png", "10.png"]


@pytest.mark.parametrize("make", ["link", "dangling link", "hard link", "copy"])
def test_a_second_name_for_the_last_picture_is_no_frame_and_no_failure(make, state, tmp_path):
    folder = put(tmp_path / "in", *NAMES)
    last, alias = folder / NAMES[-1], folder / "lastsnap.jpg"
    ways = {"link": os.symlink, "hard link": os.link, "copy": shutil.copy}
    ways.get(make, lambda *_: alias.symlink_to("gone.jpg"))(last, alias)
    done = capture(state, "--camera", folder)
    assert (len(done.frames), done.failures, done.error) == (3, 0, None)
    assert listed(folder) == NAMES


def test_a_picture_is_sent_once_whatever_becomes_of_its_file(state, tmp_path, monkeypatch):
    folder = put(put(tmp_path / "in", *NAMES), "undated.png")
    shutil.copy(folder / NAMES[0], folder / "plot_2021_06_09_120000.jpg")
    first = capture(state, "--camera", folder).frames
    assert len({frame.fingerprint for frame in first}) == 5
    for path in folder.iterdir():
        os.utime(path, (JUNE, JUNE))
    assert len(capture(state, "--camera", folder).frames) == 5
    folder = folder.rename(tmp_path / "renamed")
    (folder / NAMES[1]).rename(folder / "bed 2021-06-02 12.00.00.jpg")
    assert len(capture(state, "--camera", folder).frames) == 5
    anew = capture(tmp_path / "spare", "--camera", folder, camera='timezone = "Asia/Tokyo"').frames
    assert {frame.fingerprint for frame in anew} == {frame.fingerprint for frame in first}

    Image.fromarray(bed_picture(7)).save(folder / "undated.png")
    read, real = [], reading.read_file
    monkeypatch.setattr(reading, "read_file", lambda path: read.append(path.name) or real(path))
    assert len(capture(state, "--camera", folder).frames) == 6 and read == ["undated.png"]


def test_a_live_camera_has_no_fingerprint(state, photo):
    assert capture(state, "--camera", photo).frames[0].fingerprint is None


def test_what_the_first_release_noted_as_sent_stays_sent(state, tmp_path):
    folder = put(tmp_path / "in", *NAMES)
    state.mkdir(exist_ok=True)
    with contextlib.closing(Spool(state, 10**8)) as spool:
        for name in NAMES[:2]:
            spool.remember(str(folder.resolve() / name), stamp_of(folder / name))
    os.utime(folder / NAMES[1], (JUNE, JUNE))
    assert len(capture(state, "--camera", folder).frames) == 1
    assert len(capture(state, "--camera", folder.rename(tmp_path / "renamed")).frames) == 1


def test_only_a_new_region_sends_a_folder_again(state, tmp_path):
    folder = put(tmp_path / "in", *NAMES)
    left, right = "regions.left = [0, 0, 0.5, 1]\n", "regions.right = [0.5, 0, 0.5, 1]\n"
    capture(state, "--camera", folder, camera=left)
    assert len(capture(state, "--camera", folder, "--no-confirm", camera=right).frames) == 3
    for regions in (left + right, right + left, right, ""):
        prints = [
            each.fingerprint for each in capture(state, "--camera", folder, camera=regions).frames
        ]
        assert prints == prints[:3] * 2
    with open_card(state) as card:
        assert len(card.frames) == 3


def test_a_files_time_is_a_guess_on_every_way_to_the_station(state, tmp_path, caplog):
    then = int(time.time()) - 40 * 86400
    folder = put(put(tmp_path / "in", "a.png", "b.png", modified=then), NAMES[0], "copied.png")
    frames = capture(state, "--camera", folder).frames
    assert caplog.text.count("time_guessed") == 1
    assert [frame.guessed for frame in frames] == [False, True, True, True]
    sent = frames[1].to_bytes()
    assert sent[2] & 0x08
    assert capture_time(Envelope.from_bytes(sent), time.time(), None)[:2] == (then, "guess")
    assert _age(frames[1]) == (pytest.approx(40 * 86400, abs=60), True)
    with open_card(state) as card:
        times = date_frames([frame.moment for frame in card.frames], {}, time.time())
    assert [each.timing for each in times] == ["clock", *["guess"] * 3] and times[1].time == then


def test_a_file_that_is_written_into_a_watched_folder_is_no_guess(state, tmp_path):
    folder = put(tmp_path / "in", "before.png")

    def write_more(spool):
        if len(spool) == 1 and not (folder / "new.png").exists():
            put(put(folder, "new.png"), "synced.png", modified=JUNE)
        return len(spool) == 3

    frames = capture(state, "--camera", folder, "--every", 0, until=write_more).frames
    assert [frame.guessed for frame in frames if frame.clock != JUNE] == [True, False]
    assert [frame.guessed for frame in frames if frame.clock == JUNE] == [True]


@pytest.mark.parametrize("given", ["in", "in/TLC00001.AVI"])
def test_a_video_gets_the_command_that_extracts_its_frames(given, state, tmp_path, command):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/TLC00001.AVI").write_bytes(b"RIFF\0\0\0\0AVI ")
    done = capture(state, "--camera", tmp_path / given, camera="tries = 1")
    said = command("sparsefield-node", "measure", tmp_path / given, "--out", state, status=1).stderr
    assert all(f"ffmpeg -i {tmp_path}/in/TLC00001.AVI" in text for text in (str(done.error), said))
