import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image

from node.errors import SparsefieldError
from node.pictures import list_pictures, load_picture
from tests.scenes import bed_picture

CLEAR = {"lossless": True, "subsampling": 0, "qtables": [[1] * 64]}


def saved(image, path, **options):
    image.save(path, **options)
    return load_picture(path).astype(int)


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        ("RGB", "a.JPG"),
        ("RGB", "a.webp"),
        ("RGB", "a.TIFF"),
        ("RGB", "a.bmp"),
        ("RGBA", "a.png"),
        ("P", "a.png"),
        ("CMYK", "a.jpeg"),
        ("CMYK", "a.tif"),
    ],
)
def test_colour_pictures_read_alike(tmp_path, mode, name):
    image = Image.fromarray(bed_picture())
    image = image.quantize() if mode == "P" else image.convert(mode)
    assert np.abs(saved(image, tmp_path / name, **CLEAR) - bed_picture()).mean() < 4
    assert list_pictures([tmp_path]) == [tmp_path / name]


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
@pytest.mark.parametrize(("dtype", "scale"), [("u1", 1), ("<u2", 257)])
def test_grey_pictures_keep_their_levels(tmp_path, name, dtype, scale):
    grey = bed_picture()[..., 1]
    image = Image.fromarray(grey.astype(dtype) * scale)
    assert (saved(image, tmp_path / name) == grey[..., None]).all()


def test_what_is_transparent_reads_as_black(tmp_path):
    assert not saved(Image.new("RGBA", (64, 64), (255, 0, 255, 0)), tmp_path / "a.png").any()


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_exif_rotation_is_applied(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = Image.fromarray(np.rot90(bed_picture()))
    assert np.abs(saved(sideways, tmp_path / name, exif=exif, **CLEAR) - bed_picture()).mean() < 4


@pytest.mark.parametrize("mode", ["L", "RGBA", "CMYK"])
def test_a_rotated_oblong_tiff_is_upright(tmp_path, mode):
    upright = Image.fromarray(bed_picture(size=(64, 96))).convert(mode)
    upright.rotate(90, expand=True).save(tmp_path / "a.tif", tiffinfo={0x0112: 6})
    assert (load_picture(tmp_path / "a.tif", (64, 96)) == upright.convert("RGB")).all()


def test_a_wide_picture_is_cropped_about_its_centre(tmp_path):
    wide = np.pad(bed_picture(), [(0, 0), (20, 20), (0, 0)])
    assert (saved(Image.fromarray(wide), tmp_path / "a.png") == bed_picture()).all()


@pytest.mark.parametrize("side", [9000, 60000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    path = tmp_path / "huge.png"
    Image.new("L", (1, 1)).save(path)
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(SparsefieldError, match=r"huge\.png.*80 million pixels"):
        load_picture(path)


def test_files_as_cameras_wrote_them_are_read(shared_data):
    paths = list_pictures([shared_data / "pictures" / "originals"])
    assert [load_picture(path, (96, 48)).shape for path in paths] == [(48, 96, 3)] * 5


def test_a_broken_picture_is_named_and_the_rest_are_measured(tmp_path, command):
    for name in ("a.png", "c.PNG", ".hidden.png"):
        Image.fromarray(bed_picture()).save(tmp_path / name)
    (tmp_path / "b.png").write_bytes((tmp_path / "a.png").read_bytes()[:900])
    (tmp_path / "a notes.txt").write_text("sown on Monday")
    out = tmp_path / "packets"
    done = command("sparsefield-node", "measure", tmp_path, "--out", out, "--bytes", 99, status=1)
    assert "b.png" in done.stderr and "notes" not in done.stderr
    assert sorted(path.name for path in out.iterdir()) == ["000000-000.bin", "000002-000.bin"]


def test_measuring_again_leaves_no_packet_of_the_earlier_frame(tmp_path, command):
    Image.fromarray(bed_picture()).save(tmp_path / "a.png")
    for budget in (666, 100):
        command("sparsefield-node", "measure", tmp_path, "--out", tmp_path, "--bytes", budget)
    assert [path.stat().st_size for path in tmp_path.glob("*.bin")] == [100]


def test_a_missing_extra_names_the_install_line(tmp_path):
    code = "import sys; sys.modules['onnxruntime'] = None; import basestation.cli as c; c.main()"
    line = [sys.executable, "-c", code, "reconstruct", tmp_path, "--out", tmp_path]
    assert 'pip install ".[cpu]"' in subprocess.run(line, capture_output=True, text=True).stderr
