import numpy as np
import pytest
from PIL import Image, ImageFilter

from node.crop import canopy_margin, measure
from node.pictures import fit_picture, list_pictures, open_picture
from node.pictures.dates import picture_time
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


@pytest.mark.parametrize(("level", "hours"), [(35, range(10)), (255, range(11, 16))])
def test_glowing_nights_and_the_sun_in_the_lens_fire_nothing(level, hours):
    flat = np.full((64, 64, 3), (level, level - 4, level - 4), np.uint8)
    pictures = [flat if (n + 10) % 24 in hours else p for n, p in enumerate(time_lapse(90))]
    assert replay(HOUR * np.arange(90), pictures) == []


def test_a_lens_that_is_covered_on_its_first_night_is_found_a_day_later():
    pictures = spoilt(lambda picture: picture // 20, 10, 50, 50)
    assert [kind for _, kind in replay(HOUR * np.arange(50), pictures)] == ["blocked"]


def test_a_moved_camera_that_then_goes_dark_is_blocked():
    pictures = spoilt(lambda picture: np.roll(picture, 6, axis=0), 30, 48, 60)
    pictures[48:] = [picture // 20 for picture in pictures[48:]]
    assert [kind for _, kind in replay(HOUR * np.arange(60), pictures)] == ["moved", "blocked"]


def test_a_fall_that_darkens_the_picture_fires_after_a_day():
    pictures = spoilt(lambda picture: eaten(picture) // 2, 30, 70, 70)
    assert replay(HOUR * np.arange(70), pictures) == [(54, "fall")]


def test_unrelated_pictures_fire_nothing():
    assert replay(HOUR * np.arange(16), [unrelated(seed) for seed in range(16)]) == []


def test_the_light_in_real_time_lapses_fires_nothing(shared_data):
    folders = sorted((shared_data / "pictures" / "timelapse").glob("*/*/"))
    assert len(folders) >= 5
    for folder in folders:
        paths = list_pictures([folder])
        images = list(map(open_picture, paths))
        times = [picture_time(path).time for path in paths]
        pictures = [fit_picture(image, (64, 64)) for image in images]
        assert replay(times, pictures, list(map(measure, images))) == [], folder.name
