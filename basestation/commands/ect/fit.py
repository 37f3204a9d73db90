"""`sparsefield ect fit`: a sensor's wall and its electrodes' cover, from its calibrations."""

import argparse
from pathlib import Path

from basestation.commands.ect.options import add_calibration_options, add_sensor_options
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "fit a sensor's wall and its electrodes' cover to its calibrations"
    parser = commands.add_parser("fit", help=summary, description=summary)
    add_sensor_options(parser)
    add_calibration_options(parser, required=True)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE.toml", help="a new file")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.ect.recordings import read_calibration
    from basestation.ect.sensor_file import load_sensor, write_fitted

    sensor = load_sensor(args.sensor, args.low, args.high)
    print(write_fitted(read_calibration(sensor, args.empty, args.full), args.out))
