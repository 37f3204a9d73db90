import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from node import crop
from node.encoder import Encoder
from node.errors import PacketError, SparsefieldError
from node.packet import parse
from node.packets.header import with_check_byte
from node.packets.trailer import CropReport
from node.pictures import fit_picture, list_pictures, open_picture
from node.settings import Sensing
from tests.scenes import bed_picture

POTS = {"left": (0, 0, 0.5, 1), "card": (0.75, 0.25, 0.25, 0.25)}

readings = st.builds(
    crop.Reading, st.floats(0, 100), st.floats(0, 1), st.floats(0, 255), st.booleans()
)


def directly(pixels):
    red, green, blue = np.moveaxis(np.asarray(pixels, float), -1, 0)
    with np.errstate(all="ignore"):
        canopy = (red / green < 0.95) & (blue / green < 0.95) & (2 * green - red - blue > 20)
    gcc = green.mean() / (red + green + blue).mean()
    return 100 * canopy.mean(), gcc, (2 * green - red - blue).mean()


def sent(report, sensing, frame=0, picture=None):
    picture = bed_picture() if picture is None else picture
    packets = Encoder(sensing).encode(picture, frame, report)
    return packets, CropReport.join([p.crop for p in map(parse, packets) if p.crop])


def test_every_colour_is_classed_by_canopeos_rule():
    colours = np.indices((256, 256, 86)).reshape(3, -1, 256).transpose(1, 2, 0) * [1, 1, 3]
    reading = crop.measure(Image.fromarray(colours.astype(np.uint8)))
    assert (reading.cover, reading.gcc) == pytest.approx(directly(colours)[:2], abs=1e-9)


def test_readings_as_sent_match_a_direct_calculation_on_the_originals(shared_data):
    for path in list_pictures([shared_data / "pictures" / "originals"]):
        image = open_picture(path)
        report = CropReport.of(image, POTS, (64, 64))
        _, heard = sent(report, Sensing(bytes=222), picture=fit_picture(image, (64, 64)))
        pixels = np.asarray(image)
        for reading, part in (
            (heard.frame, pixels),
            (heard.regions[0], pixels[:, : (image.width + 1) // 2]),
        ):
            cover, gcc, exg = directly(part)
            assert reading.cover == pytest.approx(cover, abs=0.1)
            assert reading.gcc == pytest.approx(gcc, abs=0.00013)
            assert crop.excess_green(reading.gcc, reading.brightness) == pytest.approx(exg, abs=0.4)


@given(
    st.lists(readings, min_size=1, max_size=64),
    st.sampled_from([{"bytes": b} for b in (29, 51, 222, 666)] + [{"ratio": 50}]),
    st.integers(0, 1000),
)
def test_readings_come_back_and_stay_inside_the_budget(values, options, frame):
    report, sensing = CropReport(values[0], dict(enumerate(values[1:])), 77), Sensing(**options)
    packets, heard = sent(report, sensing, frame)
    assert max(map(len, packets)) <= 222
    assert sum(map(len, packets)) <= options.get("bytes", 666)
    assert len(heard.regions) >= Encoder(sensing).regions_a_frame(len(report.regions))
    for got, true in [(heard.frame, values[0])] + [
        (got, report.regions[place]) for place, got in heard.regions.items()
    ]:
        assert abs(got.cover - true.cover) < 0.1 and abs(got.gcc - true.gcc) < 0.00013
        assert abs(got.brightness - true.brightness) < 0.13 and got.burnt == true.burnt


def test_regions_that_do_not_fit_take_turns():
    reading = crop.Reading(1, 0.3, 90, False)
    report = CropReport(reading, dict.fromkeys(range(10), reading))
    turns = [set(sent(report, Sensing(bytes=51), frame)[1].regions) for frame in range(3)]
    assert all(len(turn) == 4 for turn in turns) and set.union(*turns) == set(range(10))


@given(st.binary(min_size=1, max_size=6), st.integers(1, 50))
def test_any_trailer_is_read_or_refused(ending, kept):
    report = CropReport(crop.Reading(1, 0.3, 90, False))
    body = sent(report, Sensing(bytes=51))[0][0][:kept] + ending
    try:
        assert 0 <= parse(with_check_byte(body)).crop.frame.cover <= 100
    except PacketError as error:
        assert str(error)


@pytest.mark.parametrize(
    ("regions", "cause"),
    [
        ({"pot": (120, 40, 300, 300)}, "shares of its sides"),
        ({"pot": (0.5, 0, 0.6, 1)}, "inside the picture"),
        ({"pot": (0, 0, float("nan"), 1)}, "inside the picture"),
        ({"pot": (0, float("nan"), 1, 1)}, "inside the picture"),
        ({"frame": crop.WHOLE}, "whole picture"),
        ({"a\nb": crop.WHOLE}, "printable"),
        (dict.fromkeys(map(str, range(64)), crop.WHOLE), "limit is 63"),
    ],
)
def test_a_bad_region_is_refused_with_the_cause(regions, cause):
    with pytest.raises(SparsefieldError, match=cause):
        crop.check_regions(regions)
