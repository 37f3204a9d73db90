import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from basestation.kinds.pictures.crop.curves import summarise
from basestation.kinds.pictures.crop.estimate import RegionEstimator
from basestation.kinds.pictures.crop.flags import flag_names, light_flags
from basestation.kinds.pictures.crop.packs import CURVE
from basestation.pictures import Decoder
from basestation.support.sampling import evenly
from basestation.support.sun import Location
from node.crop import WHOLE, measure
from node.encoder import Encoder
from node.settings import Sensing
from tests.scenes import bed_picture

LONDON = ZoneInfo("Europe/London")


def hourly(start, hours):
    curve = np.zeros(hours, CURVE)
    curve["captured"] = datetime.datetime(*start, tzinfo=LONDON).timestamp()
    curve["captured"] += 3600 * np.arange(hours)
    curve["gcc"], curve["brightness"] = 0.4, 100
    return curve


def test_days_are_local_even_when_the_clocks_change():
    days = summarise(hourly((2026, 10, 24), 73), LONDON)
    assert [(day.date.day, day.frames) for day in days] == [(24, 24), (25, 25), (26, 24)]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_the_daily_gcc_is_the_90th_percentile_of_usable_frames(values):
    curve = hourly((2026, 6, 1), len(values) + 2)
    curve["gcc"], curve["flags"][-2:] = [*values, 1, 1], (1, 2)
    (day,) = summarise(curve, LONDON)
    assert day.gcc_90 == pytest.approx(np.percentile(values, 90)) and day.left_out == 2


def test_growth_rates_hold_across_a_dark_day():
    curve = hourly((2026, 6, 1), 24 * 9)
    number = np.arange(len(curve)) // 24
    curve["flags"] = number == 4
    for cover, field in (
        (10 + 2 * number, "growth_points"),
        (np.exp(2 * number), "relative_growth"),
    ):
        curve["cover"] = cover
        rates = [getattr(day, f"{field}_a_day") for day in summarise(curve, LONDON)]
        assert rates.pop(4) is None and rates == pytest.approx([2] * 8)


@given(st.integers(0, 50), st.integers(1, 50))
def test_thinning_keeps_the_order_and_the_last(length, count):
    kept = evenly(np.arange(length), count).tolist()
    assert len(set(kept)) == min(length, count) and kept == sorted(kept)
    assert kept[-1:] == list(range(length))[-1:]


def test_dark_burnt_and_infrared_pictures_are_flagged():
    bed = bed_picture()
    grey = np.repeat(bed[..., 1:2], 3, axis=2)
    pictures = [bed, bed // 8, np.minimum(bed * 4.0, 255).astype(np.uint8), grey]
    flags = [flag_names(light_flags(p, measure(Image.fromarray(p)))) for p in pictures]
    assert flags == [[], ["dark"], ["burnt"], ["colourless"]]


def test_the_nodes_reading_corrects_those_of_a_reconstruction():
    original = Image.fromarray(bed_picture(size=(256, 256)))
    rebuilt = Decoder().decode(Encoder(Sensing(bytes=115)).encode(bed_picture())).picture
    estimator, whole = RegionEstimator(rebuilt, measure(original)), measure(original)
    assert estimator.of(WHOLE).cover == pytest.approx(whole.cover, abs=0.02)
    for box in ((0, 0, 0.5, 0.5), (0.5, 0, 0.5, 1)):
        got, true = estimator.of(box), measure(original, box)
        assert abs(got.cover - true.cover) < 3 and abs(got.gcc - true.gcc) < 0.005


@pytest.mark.parametrize("options", [{"bytes": 51}, {"bytes": 666}, {"ratio": 10}, {"ratio": 100}])
def test_the_expected_error_is_near_the_true_one(options):
    for picture in (bed_picture(), bed_picture(1) // 2):
        result = Decoder().decode(Encoder(Sensing(**options)).encode(picture))
        true = np.sqrt(np.mean((result.picture - picture.astype(float)) ** 2))
        assert 0.6 < result.error / true < 1.7


@pytest.mark.parametrize(
    ("latitude", "longitude", "time", "degrees"),
    [
        (52.8, -2.3, 1780290000, 8.013),
        (42.54, -72.17, 1797858000, 6.008),
        (0, 0, 1774000000, 54.81),
        (69.6, 18.9, 1782000000, 4.166),
    ],
)
def test_the_sun_stands_where_vegindex_has_it(latitude, longitude, time, degrees):
    """The values are PyEphem's, which vegindex calls."""
    found = Location(latitude, longitude).sun_elevation(np.array([time]))
    assert found == pytest.approx([degrees], abs=0.02)


def test_gcc_90_keeps_only_the_frames_that_phenocam_does():
    curve = hourly((2026, 6, 1), 24)
    curve["gcc"][[*range(7), *range(20, 24)]] = 0.6  # The sun is 10° up from 06:15 to 19:59.
    curve["gcc"][10:14], curve["brightness"][10:14] = 0.7, np.array([99, 666, 99, 666]) / 3
    curve["brightness"][14:16] = np.array([100.01, 664.99]) / 3
    (day,) = summarise(curve, LONDON, location=Location(52.8, -2.3))
    assert (day.gcc_90, day.frames_90, day.frames) == (0.4, 9, 24)
    (day,) = summarise(curve, LONDON)
    assert (day.gcc_90, day.frames_90) == (0.6, 20)
