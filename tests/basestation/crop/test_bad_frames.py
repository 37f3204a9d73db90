import contextlib
import sqlite3

import numpy as np
import pytest
from PIL import Image

from basestation.kinds.pictures.crop.colour import is_colourless, seen_alone
from basestation.kinds.pictures.crop.flags import Flag
from basestation.kinds.pictures.crop.regions import list_regions
from basestation.kinds.pictures.crop.schema import STALE_COLOUR
from node import Encoder, Sensing, measure
from tests.processes import Station, run_node, wait_for
from tests.scenes import bed_picture, time_lapse

TINTS = {
    "grey": (1, 1, 1),
    "faintly pink": (1.04, 0.99, 1.02),
    "magenta": (1.3, 0.7, 1),
    "blue": (0.85, 0.95, 1.2),
    "red": (1.4, 0.7, 0.7),
}


def tinted(picture, tint):
    return (picture.mean(axis=2, keepdims=True) * tint).clip(0, 255).round().astype(np.uint8)


def judged_after_a_day(picture, budget):
    encoder = Encoder(Sensing(bytes=budget))
    for frame, day in enumerate(time_lapse(4)):
        encoder.encode(day, frame)
    return is_colourless(seen_alone(encoder.encode(picture, 4)), measure(Image.fromarray(picture)))


@pytest.mark.parametrize("budget", [51, 222, 2220])
def test_infrared_of_any_tint_is_colourless_and_bare_ground_is_not(budget):
    for name, tint in TINTS.items():
        assert judged_after_a_day(tinted(bed_picture(), tint), budget), name
    for soil in [(1.25, 1, 0.7), (1.5, 0.9, 0.65), (1.1, 1, 0.9)]:
        assert not judged_after_a_day(tinted(bed_picture(), soil), budget), soil
    trays = tinted(bed_picture(), (1, 1, 1))
    trays[:, :12], trays[:, -12:] = (60, 90, 170), (170, 110, 60)
    assert budget < 100 or not judged_after_a_day(trays, budget)


def test_nights_and_grey_twins_are_flagged_and_so_are_those_already_stored(tmp_path):
    (folder := tmp_path / "in").mkdir()
    for day, picture in enumerate(time_lapse(4, size=(128, 128)), 1):
        Image.fromarray(picture).save(folder / f"bed_2021_06_0{day}_120000.jpg")
        for name, tint in [("IR_2021_06_0{}_120000", "grey"), ("2021_06_0{}_230000", "magenta")]:
            Image.fromarray(tinted(picture, TINTS[tint])).save(
                folder / f"bed_{name.format(day)}.jpg"
            )
    query = "SELECT cover > 0, flags FROM readings ORDER BY 1"
    expected = [(0, Flag.COLOURLESS)] * 8 + [(1, 0)] * 4
    with Station(tmp_path, "--workers", 1) as station:
        run_node(
            station.broker,
            "bed",
            tmp_path / "state",
            "--camera",
            folder,
            "--bytes",
            222,
            "--no-confirm",
        )
        wait_for(lambda: station.count("pictures WHERE NOT preview") == 12, "the pictures")
        assert station.query(query) == expected
    with contextlib.closing(sqlite3.connect(station.data / "station.db")) as db:
        db.executescript(f"UPDATE readings SET flags = 0; DROP TABLE stale_colour; {STALE_COLOUR}")
    assert station.query(query) == expected and not station.count("stale_colour")


def test_readings_that_waited_while_the_regions_changed_keep_their_names(tmp_path):
    Image.fromarray(bed_picture()).save(photo := tmp_path / "bed.png")
    file, state, text = tmp_path / "node.toml", tmp_path / "state", "[camera.regions]\n"
    file.touch()
    options = ("--camera", photo, "--config", file)
    with Station(tmp_path, "--workers", 1) as station:
        for name in ("left", "middle", "right"):
            file.write_text(text := f"{text}{name} = [0, 0, 0.5, 1]\n")
            if name == "right":
                run_node(station.broker, "bed", state, *options)
            else:
                run_node("mqtt://127.0.0.1:1", "bed", state, *options, "--wait", 0, status=75)
        wait_for(lambda: station.count("readings") == 9, "the readings")
        with station.store() as db:
            found = {region.name: len(region.ids) for region in list_regions(db, 1)}
    assert found == {"frame": 1, "left": 3, "middle": 2, "right": 1}
