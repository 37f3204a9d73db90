"""`sparsefield ect simulate`: readings of a random scene, or of the user's own pictures."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from basestation.commands.ect.options import add_sensor_options
from node.errors import SparsefieldError
from node.support.command_line import Commands
from node.support.toml_settings import check_range

if TYPE_CHECKING:
    import numpy as np

    from basestation.ect.sensor import Sensor

MAX_FRAMES = 10_000
_FRAMES_A_SECOND = 100
# Scenes cross their range in about this many frames.
_CROSSING_FRAMES = 60


def add_parser(commands: Commands) -> None:
    summary = "simulate readings by finite elements, with calibrations and the true tomograms"
    parser = commands.add_parser("simulate", help=summary, description=summary)
    add = parser.add_argument
    add_sensor_options(parser)
    add("--out", required=True, type=Path, metavar="DIR")
    add(
        "--scene",
        default="rods",
        metavar="NAME|FILE",
        help="rods, bubbles, stratified, annular, objects, blobs, smooth, uniform, front, mixed, "
        "tangled; or an NPY or MAT file of [frames, n, n] permittivity",
    )
    add("--frames", type=int, default=32, metavar="N", help="default 32")
    add("--unrelated", action="store_true", help="a new scene in each frame, not one motion")
    add("--noise", type=float, default=0.0, metavar="SIGMA", help="of the normalised readings")
    add("--wild", type=float, default=0.0, metavar="SHARE", help="of readings far off")
    add("--dead", type=int, action="append", default=[], metavar="ELECTRODE")
    add("--seed", type=int, default=0)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from basestation.ect import outputs
    from basestation.ect.forward import calibration_readings
    from basestation.ect.sensor_file import load_sensor
    from basestation.ect.simulation import add_noise

    sensor = load_sensor(args.sensor, args.low, args.high)
    check_range("--frames", args.frames, 1, MAX_FRAMES)
    check_range("--noise", args.noise, 0, 10)
    check_range("--wild", args.wild, 0, 1)
    check_range("--seed", args.seed, 0, 2**24)
    for electrode in args.dead:
        check_range("--dead", electrode, 1, sensor.geometry.electrodes)
    args.out.mkdir(parents=True, exist_ok=True)

    readings, truth = _scene(sensor, args)
    random = np.random.default_rng(args.seed)
    readings = add_noise(sensor, readings, args.noise, random, args.wild, args.dead)
    times = np.arange(len(readings)) / _FRAMES_A_SECOND
    outputs.write_readings(args.out / "readings.csv", sensor, readings, times)
    for state, values in zip(("empty", "full"), calibration_readings(sensor), strict=True):
        outputs.write_readings(args.out / f"{state}.csv", sensor, values)
    scale = outputs.conversion(sensor, "permittivity")[1]
    for suffix in outputs.WRITERS:
        outputs.write_frames(args.out / f"truth{suffix}", truth, scale, times)
    print(f"{len(readings)} frames in {args.out}: readings.csv, empty.csv, full.csv and truth.*")


def _scene(sensor: "Sensor", args: argparse.Namespace) -> tuple["np.ndarray", "np.ndarray"]:
    from tqdm import tqdm

    from basestation.ect.scenes import FAMILIES
    from basestation.ect.simulation import scene_pictures, simulate
    from basestation.ect.tables import read_scene

    if args.scene in FAMILIES:
        moments = [
            (args.seed * MAX_FRAMES + k, 0.0)
            if args.unrelated
            else (args.seed, k / _CROSSING_FRAMES)
            for k in range(args.frames)
        ]
        pictures = scene_pictures(sensor, FAMILIES[args.scene], tqdm(moments, disable=None))
    elif Path(args.scene).is_file():
        pictures = tqdm(read_scene(Path(args.scene), sensor, MAX_FRAMES), disable=None)
    else:
        raise SparsefieldError(
            f"scene {args.scene}: no such file, nor one of {', '.join(FAMILIES)}"
        )
    return simulate(sensor, pictures)
