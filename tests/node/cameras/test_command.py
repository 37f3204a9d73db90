import os
import re
import sys

import psutil
import pytest

from node.cameras import command, deadline
from node.errors import SparsefieldError
from node.packet import parse
from tests.capturing import capture, configure
from tests.processes import wait_for


@pytest.mark.parametrize("line", ["cp '{}' {{output}}", "cat '{}'"])
def test_a_live_camera_gives_one_picture_of_its_own_shape(line, state, photo):
    (frame,) = capture(state, "--camera-command", line.format(photo)).frames
    assert parse(frame.packets[0]).size == (85, 48)
    assert sum(map(len, frame.packets)) <= 666
    (original,) = (state / "originals").glob("*.jpg")
    assert original.read_bytes() == photo.read_bytes()


def test_a_file_or_a_size_that_is_given_keeps_its_meaning(state, photo):
    capture(state, "--camera", photo)
    frames = capture(state, "--size", "64x64", camera=f"command = \"cat '{photo}'\"").frames
    assert [parse(frame.packets[0]).size for frame in frames] == [(64, 64)] * 2


def test_a_size_that_cuts_edges_off_is_told_of_with_one_that_does_not(state, photo, caplog):
    capture(state, "--camera", photo, "--size", "85x48")
    capture(state, "--camera", photo, "--ratio", 100)
    assert "cuts" not in caplog.text
    capture(state, "--camera", photo)
    assert "--size 85x48 shows all of it" in caplog.text


def test_the_crop_sets_the_shape_and_the_regions_lie_within_it(state, photo):
    regions = "[camera.regions]\nleft = [0, 0, 0.5, 1]\nright = [0.5, 0, 0.5, 1]"
    options = ("--camera-command", f"cat '{photo}'", "--crop", "0,0,0.5,0.5", "--packet", 666)
    packet = parse(capture(state, *options, camera=regions).frames[0].packets[0])
    assert packet.size == (85, 48)
    covers = [packet.crop.frame.cover, *(each.cover for each in packet.crop.regions.values())]
    assert covers == pytest.approx([50, 100, 0], abs=1)


def test_no_shell_reads_the_command(state, tmp_path):
    mark = tmp_path / "mark"
    assert capture(state, "--camera-command", f"echo a;touch {mark} $(touch {mark})").error
    assert not mark.exists()
    with pytest.raises(SparsefieldError, match="sh -c"):
        configure(state, "--camera-command", "fswebcam - > now.jpg")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("true {output}", "true wrote no picture"),
        ("true", "its command has no {output}"),
        ("head -c 3000 'PHOTO'", "truncated"),
        ("echo hello", "not a JPEG"),
        ("no-such-camera-program", "No such file"),
        ("yes", "more than the limit"),
        ("sh -c 'echo rtsp://me:hunter2@cam/1 is down >&2; exit 3'", "3: rtsp://... is down"),
    ],
)
def test_a_failed_capture_is_reported_with_its_cause(line, cause, state, photo, monkeypatch):
    monkeypatch.setattr(command, "MAX_FILE_BYTES", 10**6)
    done = capture(state, "--camera-command", line.replace("PHOTO", str(photo)), camera="tries = 1")
    assert (done.frames, done.failures) == ([], 1)
    assert cause in done.last_failure and cause in str(done.error)


def test_a_hung_command_is_ended_with_its_children_and_tried_again(state, photo, tmp_path):
    pid = tmp_path / "pid"
    script = f'[ -e {pid} ] && exec cat "{photo}"; sleep 100 & echo $! > {pid}; wait'
    done = capture(state, "--camera-command", f"sh -c '{script}'", camera="timeout = 1")
    assert (len(done.frames), done.failures) == (1, 0)

    def has_ended():
        try:
            return psutil.Process(int(pid.read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(has_ended, "the child to end", 10)


def test_a_node_goes_on_after_failed_captures(state, photo, tmp_path):
    later = tmp_path / "later.jpg"

    def until(spool):
        if spool.counters().failures >= 2 and photo.exists():
            photo.rename(later)
        return len(spool)

    done = capture(state, "--camera-command", f"cat {later}", "--every", 0.05, until=until)
    assert done.frames and done.error is None and "No such file" in done.last_failure


def test_reads_that_never_return_are_reported_and_then_end_the_node(state, tmp_path, monkeypatch):
    monkeypatch.setattr(deadline, "MAX_HUNG", 2)
    os.mkfifo(stuck := tmp_path / "stuck.jpg")
    settings = "timeout = 0.1\ntries = 1\nevery = 0"
    done = capture(state, "--camera", stuck, camera=settings, until=lambda _: False)
    stuck.open("wb").close()
    assert done.failures == 2 and "have hung" in str(done.error)


@pytest.fixture
def rpicam(photo, tmp_path, monkeypatch):
    """Installs an rpicam-still that sees this white balance. Returns the file of its calls."""
    calls, program = tmp_path / "calls", tmp_path / "rpicam-still"
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    def install(red, blue, kelvin):
        program.write_text(
            f"""#!{sys.executable} -S
import shutil, sys
print(*sys.argv[1:], file=open({str(calls)!r}, "a"))
shutil.copy({str(photo)!r}, sys.argv[sys.argv.index("--output") + 1])
if "--metadata" in sys.argv:
    print("Lux=412.300000\\nColourTemperature={kelvin}\\nColourGains=[ {red:f}, {blue:f} ]\\n")
"""
        )
        program.chmod(0o755)
        return calls

    return install


@pytest.mark.parametrize("scene", [(0.71, 1.42, 4500), (1.13, 0.96, 4499)])
def test_a_noir_cameras_gains_do_not_depend_on_its_first_scene(scene, state, rpicam, caplog):
    calls = rpicam(*scene)
    capture(state, "--rpicam")
    capture(state, "--rpicam")
    _, *locked = calls.read_text().splitlines()
    assert ["--awbgains 1,1 " in line for line in locked] == [True, True] and "NoIR" in caplog.text


def test_gains_are_not_locked_in_the_dark(state, rpicam):
    for scene in [(1.7, 2.1, 4000), (2.214, 1.53, 5500), (2.4, 1.4, 6500)]:
        calls = rpicam(*scene)
        capture(state, "--rpicam")
    assert re.findall(r"--awbgains (\S+)", calls.read_text()) == [
        "1.700,2.100",
        *["2.214,1.530"] * 2,
    ]


def test_the_preset_locks_the_gains_that_the_camera_first_gave(state, rpicam):
    calls = rpicam(2.214, 1.53, 5730)
    capture(state, "--rpicam")
    capture(state, camera='source = "rpicam"')
    table = '[camera.rpicam]\ngains = [1.5, 2]\nfocus_metres = 0.5\noptions = "--vflip"'
    assert len(capture(state, "--rpicam", camera=table).frames) == 3
    asked, *locked, chosen = calls.read_text().splitlines()
    assert "--awb daylight" in asked and len(locked) == 2
    for line in locked:
        assert "--autofocus-mode manual --lens-position default --awbgains 2.214,1.530" in line
    assert "--lens-position 2.000 --awbgains 1.5,2" in chosen and chosen.endswith("--vflip")
