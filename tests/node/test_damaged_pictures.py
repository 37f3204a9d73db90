import io

import numpy as np
import pytest
from PIL import Image

from node.errors import SparsefieldError
from node.pictures import decode_picture
from tests.scenes import bed_picture

KINDS = {
    "JPEG": {},
    "JPEG optimised": {"optimize": True, "quality": 92},
    "JPEG with restarts": {"restart_marker_rows": 1, "subsampling": 0},
    "JPEG progressive": {"progressive": True},
    "TIFF": {},
    "TIFF lzw": {"compression": "tiff_lzw"},
    "TIFF deflate": {"compression": "tiff_adobe_deflate"},
    "TIFF packbits": {"compression": "packbits"},
    "TIFF jpeg": {"compression": "jpeg"},
    "WEBP lossless": {"lossless": True},
    **{name: {} for name in ("PNG", "WEBP", "BMP", "GIF", "PPM", "AVIF")},
}
PHOTO = np.clip(
    bed_picture(size=(192, 144)) + np.random.default_rng(0).normal(0, 9, (144, 192, 3)), 1, 255
).astype(np.uint8)


def written(pixels, kind, mode=None):
    image = Image.fromarray(pixels)
    image.convert(mode or image.mode).save(file := io.BytesIO(), kind.split()[0], **KINDS[kind])
    return file.getvalue()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_half_written_file_is_refused(kind, mode):
    data = written(PHOTO, kind, mode)
    for share in (0.3, 0.5, 0.8):
        part = data[: int(share * len(data))]
        ends = [part, part.ljust(len(data), b"\0")]
        # A progressive picture that lacks only part of its last pass is as good as whole.
        if kind.startswith("JPEG") and not ("progressive" in kind and share > 0.3):
            ends += [part + b"\xff\xd9", part.ljust(len(data), b"\0") + b"\xff\xd9"]
        for damaged in ends:
            with pytest.raises(SparsefieldError, match="cannot read"):
                decode_picture(damaged, "a")


@pytest.mark.parametrize("kind", KINDS)
def test_a_whole_file_with_even_areas_or_padding_is_read(kind):
    grey_foot, framed, cut_out = PHOTO.copy(), PHOTO.copy(), PHOTO.copy()
    grey_foot[60:] = 128
    framed[:20] = framed[-20:] = 0
    cut_out[np.hypot(*np.ogrid[-30:114, -96:96]) > 60] = 0
    flat = [np.full((600, 800, 3), level, np.uint8) for level in (0, 128)]
    files = [written(pixels, kind) for pixels in (grey_foot, framed, cut_out, *flat)]
    for data in [*files, written(PHOTO, kind) + bytes(4096) * (kind != "AVIF")]:
        assert (
            decode_picture(data, "a").tobytes()
            == Image.open(io.BytesIO(data)).convert("RGB").tobytes()
        )


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
@pytest.mark.parametrize("bits", [10, 12, 14])
def test_a_sensors_bits_in_a_wider_file_are_refused_with_the_cause(kind, bits):
    with pytest.raises(SparsefieldError, match="10, 12 or 14 bits"):
        decode_picture(written(PHOTO[..., 1].astype(np.uint16) << bits - 8, kind), "a")


def test_twelve_bits_of_colour_are_read_if_the_file_declares_them():
    values = (PHOTO * (4095 / 255)).round().astype(">u2").tobytes()
    assert (np.asarray(decode_picture(b"P6 192 144 4095\n" + values, "a")) == PHOTO).all()
    with pytest.raises(SparsefieldError, match="10, 12 or 14 bits"):
        decode_picture(b"P6 192 144 65535\n" + values, "a")
