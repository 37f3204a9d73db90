import numpy as np
from PIL import Image

from node.cameras.preview import draw_preview
from node.cameras.settings import CameraSettings


def extent(image, colour):
    rows, columns = np.nonzero((np.asarray(image) == colour).all(-1))
    return [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]


def test_the_crop_and_a_region_are_drawn_where_they_lie():
    crop, region = (0.1, 0.2, 0.5, 0.5), (0.5, 0, 0.25, 1)
    settings = CameraSettings("rpicam", crop=crop, regions={"pot": region})
    sheet = draw_preview(Image.new("RGB", (1800, 1200), "grey"), settings, two_way=False)
    assert extent(sheet, (255, 255, 0)) == [44 + 90, 44 + 120, 450, 300]
    assert extent(sheet, (0, 255, 255)) == [988 + 44 + 450, 44, 225, 600]


def test_a_preview_needs_no_link_and_spares_the_cameras_picture(command, photo, tmp_path):
    file, out = tmp_path / "node.toml", tmp_path / "aim.png"
    camera = f'[camera]\npath = "{photo.name}"\nregions.leaf = [0, 0, 0.2, 1]'
    file.write_text(camera)
    command("sparsefield-node", "preview", "--config", file, "--out", out)
    assert not (np.asarray(Image.open(out)) == (255, 0, 255)).all(axis=2).any()
    file.write_text(f"confirm = false\n{camera}")
    said = command("sparsefield-node", "preview", "--config", file, "--out", out).stdout
    assert "640x360" in said and "leaf: cover 100.0%" in said
    *_, width, height = extent(Image.open(out), (255, 0, 255))
    assert abs(width - height) <= 1
    before = photo.read_bytes()
    command("sparsefield-node", "preview", "--config", file, "--out", photo, status=1)
    assert photo.read_bytes() == before


def test_an_option_replaces_the_files_way_of_sensing_as_in_run(command, photo, tmp_path):
    file, out = tmp_path / "node.toml", tmp_path / "aim.png"
    file.write_text(f'[camera]\npath = "{photo.name}"\nsensing.bytes = 222')
    command("sparsefield-node", "preview", "--config", file, "--ratio", 10, "--out", out)
    assert out.exists()
