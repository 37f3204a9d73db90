import numpy as np
import pytest
from PIL import Image, ImageFilter

from node.crop import canopy_margin, measure
from node.picture_time import picture_time
from node.pictures import fit_picture, list_pictures, open_picture
from tests.scenes import time_lapse, unrelated
from tests.seasons import replay

HOUR = 3600


def blurred(picture):
    return np.asarray(Image.fromarray(picture).filter(ImageFilter.GaussianBlur(12)))


def eaten(picture):
    leaves = canopy_margin(picture) > 0
    leaves[:, :20] = False
    return np.where(leaves[..., None], picture[..., [1, 0, 2]], picture)


def paler(picture):
    return picture + (canopy_margin(picture) > 0)[..., None] * np.uint8([25, 0, 45])


def spoilt(change, first, end, count=90):
    return [change(p) if first <= n < end else p for n, p in enumerate(time_lapse(count))]


@pytest.mark.parametrize("seconds_apart", [HOUR, 1])
@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (blurred, "blocked"),
        (lambda picture: np.roll(picture, 4, axis=1), "moved"),
        (lambda _: unrelated(5), "moved"),
        (eaten, "fall"),
        (paler, "fall"),
    ],
)
def test_a_trouble_fires_once_and_clears(change, kind, seconds_apart):
    pictures = spoilt(change, 24, 44, 60)
    (fired, found), cleared = replay(seconds_apart * np.arange(60), pictures)
    assert found == kind and 27 <= fired <= 34 and cleared == (46, None)


def test_a_passing_trouble_fires_nothing():
    assert replay(600 * np.arange(60), spoilt(blurred, 50, 56, 60)) == []


def test_a_new_view_is_accepted_after_three_days():
    pictures = spoilt(lambda picture: np.roll(picture, 6, axis=0), 20, 90)
    assert replay(3 * HOUR * np.arange(90), pictures) == [(23, "moved"), (45, None)]


def test_nights_fire_nothing_but_a_dark_day_does():
    hours = np.arange(120)
    night = (hours % 24 < 7) | (hours % 24 > 17)
    dark = night | (hours > 82) & (hours < 105)
    for unlit, expected in ((night, []), (dark, ["blocked", None])):
        pictures = [p // 12 if off else p for p, off in zip(time_lapse(120), unlit, strict=True)]
        assert [kind for _, kind in replay(HOUR * hours, pictures)] == expected


def test_unrelated_pictures_fire_nothing():
    assert replay(HOUR * np.arange(16), [unrelated(seed) for seed in range(16)]) == []


def test_the_light_in_real_time_lapses_fires_nothing(shared_data):
    folders = sorted((shared_data / "pictures" / "timelapse").glob("*/*/"))
    assert len(folders) == 5
    for folder in folders:
        paths = list_pictures([folder])
        images = list(map(open_picture, paths))
        times = [picture_time(path).time for path in paths]
        pictures = [fit_picture(image, (64, 64)) for image in images]
        assert replay(times, pictures, list(map(measure, images))) == [], folder.name
