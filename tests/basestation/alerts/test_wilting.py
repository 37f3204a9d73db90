import itertools

import numpy as np
import pytest

from basestation.alerts.wilting import judge_region
from basestation.kinds.pictures.crop.drawing import grid_of
from basestation.kinds.pictures.crop.flags import light_flags, region_flags
from basestation.kinds.pictures.crop.packs import CURVE
from basestation.kinds.pictures.crop.regions import Region
from node.crop import WHOLE, measure
from node.pictures import fit_picture, list_pictures, open_picture
from node.pictures.dates import picture_time

HOUR = 3600


def first_trouble(name, curve, whole):
    region = Region(name, name, "original", (1,), False, False)
    for now in curve["captured"]:
        own, every = (each[each["captured"] <= now] for each in (curve, whole))
        if trouble := judge_region(region, own, every, None, False):
            return trouble.kind, round((now - curve["captured"][0]) / HOUR)
    return None


def hourly(cover, brightness=100):
    curve = np.zeros(len(cover), CURVE)
    curve["captured"], curve["cover"] = HOUR * np.arange(len(cover)), cover
    curve["brightness"] = brightness
    return curve


HOURS = np.arange(24 * 12)
EVENING = HOURS % 24 > 17


@pytest.mark.parametrize(
    ("cover", "brightness", "expected"),
    [
        (np.where(HOURS < 72, 54, 1), 100, ("fall", 75)),
        (np.interp(HOURS, [72, 240], [49, 23]), 100, ("decline", 239)),
        (np.where(EVENING & (HOURS > 24), 20, 50) * np.where(HOURS % 24 > 21, 0.1, 1), 100, None),
        (np.where(EVENING & (HOURS > 72), 5, 50), np.where(EVENING, 30, 100), None),
        (np.where(HOURS // 24 == 5, 30, 50), 100, None),
        (np.where(HOURS < 72, 4, 0), 100, None),
    ],
    ids=["overnight", "in a week", "evening shade", "dusk", "one dull day", "a seedling"],
)
def test_what_fires_and_when(cover, brightness, expected):
    curve = hourly(cover, brightness)
    assert first_trouble("pot", curve, curve) == expected


@pytest.mark.parametrize(("use", "leaning"), [("train", []), ("check", [("growlab1", "pot-2")])])
def test_healthy_time_lapses_fire_only_where_plants_lean_out_of_a_region(shared_data, use, leaning):
    boxes, fired = {"frame": WHOLE, **grid_of("pot", WHOLE, 2, 3)}, {}
    for folder in sorted((shared_data / "pictures" / "timelapse" / use).glob("*/")):
        rows = {name: [] for name in boxes}
        for path in list_pictures([folder]):
            image, when = open_picture(path), picture_time(path).time
            if not light_flags(fit_picture(image, (32, 32)), measure(image)):
                for name, box in boxes.items():
                    if not region_flags(r := measure(image, box)):
                        rows[name].append((when, 0, r.cover, r.gcc, r.brightness, 0, 0, 0, 0))
        curves = {name: np.array(each, CURVE) for name, each in rows.items()}
        assert len(curves["frame"]) > 20
        for name, curve in curves.items():
            fired[folder.name, name] = first_trouble(name, curve, curves["frame"])
    assert list(itertools.compress(fired, fired.values())) == leaning and fired
