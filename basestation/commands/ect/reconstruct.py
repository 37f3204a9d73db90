"""`sparsefield ect reconstruct`: tomograms from a file of readings."""

import argparse
import dataclasses
import logging
from pathlib import Path
from typing import TYPE_CHECKING, get_args, get_type_hints

from basestation.commands.ect.options import add_output_options, add_sensor_options
from basestation.ect.methods import METHODS
from basestation.kinds.capacitance.settings import CapacitanceSettings
from node.errors import SparsefieldError
from node.support.command_line import Commands

if TYPE_CHECKING:
    from basestation.ect.solver import Tomograms

log = logging.getLogger(__name__)


def add_parser(commands: Commands) -> None:
    summary = "tomograms from a file of readings"
    parser = commands.add_parser("reconstruct", help=summary, description=summary)
    add, hints = parser.add_argument, get_type_hints(CapacitanceSettings)
    add("file", type=Path, metavar="FILE", help="CSV or other text, NPY or MAT; a frame a row")
    add_sensor_options(parser)
    add("--empty", required=True, type=Path, metavar="FILE", help="readings of the empty sensor")
    add("--full", required=True, type=Path, metavar="FILE", help="readings of the full sensor")
    add_output_options(parser)
    add("--summary", type=Path, metavar="FILE", help="CSV of fraction, water and electrode health")
    add("--method", choices=METHODS, default="auto")
    add("--normalisation", choices=get_args(hints["normalisation"]), default="parallel")
    add("--model", type=Path, metavar="DIR", help="networks from `sparsefield-export ect`")
    add("--basis", type=Path, metavar="FILE", help="a basis from `sparsefield ect basis`")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.ect import outputs
    from basestation.ect.tables import read_calibration, read_readings

    names = [field.name for field in dataclasses.fields(CapacitanceSettings)]
    settings = CapacitanceSettings(**{name: getattr(args, name) for name in names})
    written = args.out + ([args.summary] if args.summary else [])
    outputs.check_outputs(written, [args.file, args.empty, args.full, args.basis])
    sensor = settings.load_sensor()
    calibration = read_calibration(sensor, args.empty, args.full)
    readings = read_readings(args.file, sensor)
    try:
        calibration.check_order(readings.values)
        calibration.check_scale(readings.values)
    except SparsefieldError as error:
        raise SparsefieldError(f"{args.file}: {error}") from None

    normalised = calibration.normalise(readings.values, settings.normalisation)
    tomograms = settings.load_solver().solve(normalised)
    _warn(tomograms)
    outputs.write_all(args.out, sensor, tomograms.permittivity, args.quantity, args.baseline)
    if args.summary:
        sensor = dataclasses.replace(sensor, soil=sensor.soil or args.quantity == "water")
        outputs.write_summary(args.summary, sensor, readings.stamps, tomograms)
    print(f"{len(normalised)} frames by {args.method}: {', '.join(map(str, written))}")


def _warn(tomograms: "Tomograms") -> None:
    from basestation.ect.flags import Flag
    from basestation.ect.health import Health

    total = len(tomograms.flags)
    for state in (Health.DEAD, Health.STUCK):
        for electrode, count in enumerate((tomograms.health == state).sum(axis=0), 1):
            if count:
                fault = f"electrode {electrode} is {state.name.lower()}"
                log.warning("%s in %d of %d frames", fault, count, total)
    for flag, meaning in (
        (Flag.OUTSIDE, "lie outside the calibration, and are held to its range"),
        (Flag.MISFIT, "are not explained by their tomograms: check the sensor and the materials"),
        (Flag.UNUSABLE, "have too few sound readings, and are NaN"),
    ):
        if count := (tomograms.flags & flag > 0).sum():
            log.warning("%d of %d frames %s", count, total, meaning)
