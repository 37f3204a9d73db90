import numpy as np
import pytest
from PIL import Image

from basestation.pictures.quality import psnr
from tests.scenes import time_lapse


@pytest.fixture
def camera(tmp_path):
    (folder := tmp_path / "camera").mkdir()
    for frame, picture in enumerate(time_lapse(8)):
        Image.fromarray(picture).save(folder / f"{frame}.png")
    return folder


def score(camera, out, frame):
    paths = camera / f"{frame}.png", out / f"{frame:06d}.png"
    return psnr(*(np.asarray(Image.open(path)) for path in paths))


def test_a_folder_is_a_time_lapse_unless_told_otherwise(camera, tmp_path, command):
    command("sparsefield-node", "measure", camera, "--out", tmp_path, "--bytes", 222)
    done = command("sparsefield", "reconstruct", tmp_path, "--out", tmp_path / "lapse")
    command("sparsefield", "reconstruct", tmp_path, "--out", tmp_path / "stills", "--stills")
    assert "ExecutionProvider" in done.stdout
    assert score(camera, tmp_path / "lapse", 7) > score(camera, tmp_path / "stills", 7) + 2


def test_bad_packets_are_named_and_the_rest_are_rebuilt(camera, tmp_path, command):
    packets, out = tmp_path / "packets", tmp_path / "out"
    command("sparsefield-node", "measure", camera, "--out", packets, "--ratio", 40)
    for path in packets.glob("000001-*"):
        path.unlink()
    (packets / "000002-000.bin").write_bytes(b"")
    (packets / "000003-002.bin").write_bytes((packets / "000004-000.bin").read_bytes())
    (packets / "notes.txt").write_text("from the north gate")
    done = command("sparsefield", "reconstruct", packets, "--out", out, status=1)
    assert "000002-000.bin" in done.stderr and "000003-002.bin" in done.stderr
    assert sorted(int(path.stem) for path in out.iterdir()) == [0, 2, 3, 4, 5, 6, 7]
    assert min(score(camera, out, frame) for frame in (2, 3)) > 20


def test_engecs_draws_a_shaped_frame_too(camera, tmp_path, command):
    command("sparsefield-node", "measure", camera / "0.png", "--out", tmp_path)
    command("sparsefield", "reconstruct", tmp_path, "--out", tmp_path, "--method", "engecs")
    original = time_lapse(1)[0]
    assert score(camera, tmp_path, 0) > psnr(original, original.mean(axis=(0, 1)))


def test_a_folder_without_packets_is_named(tmp_path, command):
    done = command("sparsefield", "reconstruct", tmp_path, "--out", tmp_path, status=1)
    assert f"{tmp_path}: no packet files" in done.stderr


def test_plan_gives_pictures_a_day_and_its_figures(camera, tmp_path, command):
    link = "--region", "eu868", "--data-rate", 0, "--airtime", 2000, "--loss", 0.1
    done = command("sparsefield", "plan", camera, "--out", tmp_path, "--bytes", 51, 153, *link)
    small, large = (list(map(float, line.split())) for line in done.stdout.splitlines()[2:4])
    assert small[:5] == [51, 1, 2.79, 293.8, 264.4]  # 95% of the duty cycle's 864 s, not 2,000.
    assert large[:2] == [153, 3] and large[5] > small[5]
    for name in ("contact-sheet.png", "quality.png"):
        assert np.asarray(Image.open(tmp_path / name)).std() > 10


def test_plan_refuses_a_data_rate_too_slow_for_a_packet(camera, command):
    done = command("sparsefield", "plan", camera, "--region", "US915", "--data-rate", 0, status=1)
    assert "carries 11 bytes" in done.stderr
