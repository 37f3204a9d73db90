import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from PIL import ExifTags, Image

from node.cameras.settings import CameraSettings
from node.crop import Layout, canopy_margin, measure
from node.crop.areas import Mask, Polygon
from node.crop.layout import DatedLayout
from node.errors import PacketError, SparsefieldError
from node.protocol.heartbeat import Heartbeat
from node.support.clock import Moment
from node.support.toml_settings import build
from node.transport.layouts import Layouts, note_layout
from node.transport.spool import Spool
from tests.scenes import bed_picture

SIZE = (96, 72)
STRIP = np.abs(np.subtract(*np.indices(SIZE[::-1]))) < 12


def camera(folder, **table):
    return build(CameraSettings, {"source": "rpicam", **table}, folder, "camera")


@given(st.integers(0, 1000), st.integers(3, 9))
def test_a_polygon_holds_the_pixels_whose_centres_are_inside(seed, count):
    corners = np.random.default_rng(seed).random((count, 2))
    centres = (np.indices(SIZE[::-1])[::-1].reshape(2, -1).T + 0.5) / SIZE
    expected = Path(corners).contains_points(centres).reshape(SIZE[::-1])
    polygon = Polygon(tuple(map(tuple, corners)))
    assert (polygon.inside((5, 7, 90, 60), SIZE) == expected[7:60, 5:90]).all()


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("mask.tif", np.uint8(255 * ~STRIP)),
        ("ones.png", np.uint8(~STRIP)),
        ("deep.tif", np.uint16(65535 * ~STRIP)),
        ("no-data.tif", np.int32(-9999 * ~STRIP)),
        ("nan.tif", np.float32(np.where(STRIP, 0, np.nan))),
        ("bits.png", ~STRIP),
        ("clear.png", np.uint8(STRIP[..., None] * [0, 0, 0, 255])),
        ("double.png", np.uint8(255 * ~STRIP).repeat(2, 0).repeat(2, 1)),
    ],
)
def test_zero_is_inside_a_mask_however_it_is_saved(tmp_path, name, levels):
    Image.fromarray(levels).save(tmp_path / name)
    picture = bed_picture(size=SIZE)
    for crop, part in (([0, 0, 1, 1], np.s_[:, :]), ([0.5, 0, 0.5, 1], np.s_[:, 48:])):
        area = camera(tmp_path, regions={"strip": name}, crop=crop).layout.regions["strip"]
        reading, pixels = measure(Image.fromarray(picture[part]), area), picture[part][STRIP[part]]
        assert reading.cover == pytest.approx(100 * np.mean(canopy_margin(pixels) > 0))
        assert reading.gcc == pytest.approx(pixels[:, 1].sum() / pixels.sum())


def test_a_mask_is_turned_upright_as_a_photograph_is(tmp_path):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(np.uint8(255 * ~STRIP))).save(tmp_path / "mask.jpg", exif=exif)
    mask = camera(tmp_path, regions={"strip": "mask.jpg"}).layout.regions["strip"]
    assert np.array_equal(mask.image, STRIP)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"regions": {"a": "none.tif"}}, "camera.regions.a: its mask cannot be read"),
        ({"regions": {"a": "white.png"}}, "0, is inside"),
        ({"regions": {"a": "photo.png"}}, "camera.regions.a: its mask has many greys"),
        ({"regions": {"a": [[0, 0], [1, 1]]}}, "3 to 200 corners"),
        ({"regions": {"a": [[0, 0], [10, 1], [4, 5]]}}, "from 0 to 1"),
        ({"regions": {"a": [[0, 0], [0.5, 0], [1, 0]]}}, "enclose nothing"),
        ({"regions": {"a": [[0.1, 0.1], [0.5, 0.5], [0.9, 0.9]]}}, "enclose nothing"),
        ({"regions": {"a": [0, 0, "1", 1]}}, "or a polygon"),
        ({"regions": {"é" * 17: [0, 0, 1, 1]}}, "room for 16 of its letters"),
        ({"leaf": [1, 2]}, "26 numbers"),
    ],
)
def test_a_bad_region_or_rule_is_told_why(tmp_path, table, cause):
    Image.new("L", SIZE, 255).save(tmp_path / "white.png")
    Image.fromarray(bed_picture(size=SIZE) * ~STRIP[..., None]).save(tmp_path / "photo.png")
    with pytest.raises(SparsefieldError, match=cause):
        camera(tmp_path, **table)


def test_a_heartbeat_dates_each_layout_that_waiting_frames_have(tmp_path):
    first = Layout(regions={"a": (0, 0, 0.5, 1), "m": Mask.of(Image.fromarray(STRIP))})
    second = dataclasses.replace(first, crop=(0, 0, 0.5, 0.5))
    spool = Spool(tmp_path, 10**7)
    for layout in (first, first, Layout(), second):
        note_layout(spool.recall, spool.remember, DatedLayout(1, len(spool), layout))
        if layout == first:
            spool.add(1, [b"packet"], Moment.ago(0), {})
    told = Heartbeat.from_bytes(Heartbeat(layouts=Layouts(spool).to_tell()).to_bytes()).layouts
    spool.close()
    assert [(each["sequence"], Layout.from_table(each)) for each in told] == [
        (0, first),
        (2, second),
    ]
    with pytest.raises(PacketError):
        Heartbeat.from_bytes(json.dumps({"layouts": [told[0] | {"crop": 3}]}).encode())
