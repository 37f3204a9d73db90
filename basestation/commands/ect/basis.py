"""`sparsefield ect basis`: the RSOPNMF basis of a set of snapshots."""

import argparse
from pathlib import Path

from basestation.commands.ect.options import add_sensor_options
from node.errors import SparsefieldError
from node.support.command_line import Commands
from node.support.toml_settings import check_range

MAX_SNAPSHOTS = 50_000


def add_parser(commands: Commands) -> None:
    summary = "make an RSOPNMF basis from simulated snapshots, or from your own"
    parser = commands.add_parser("basis", help=summary, description=summary)
    add = parser.add_argument
    add("snapshots", nargs="*", type=Path, metavar="FILE", help="tomograms of permittivity")
    add_sensor_options(parser)
    add("--out", required=True, type=Path, metavar="FILE.npy", help="a PNG is written beside it")
    add("--rank", type=int, default=100, metavar="N", help="number of basis pictures (default 100)")
    add("--iterations", type=int, default=30, metavar="N", help="default 30")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from basestation.ect import figures, outputs
    from basestation.ect.basis import rsopnmf
    from basestation.ect.sensor_file import load_sensor
    from basestation.ect.simulation import snapshots
    from basestation.ect.tables import read_pictures

    sensor = load_sensor(args.sensor, args.low, args.high)
    check_range("--rank", args.rank, 1, min(400, sensor.inside.sum()))
    check_range("--iterations", args.iterations, 0, 10_000)
    if args.out.suffix.lower() != ".npy":
        raise SparsefieldError(f"{args.out}: the name must end in .npy")
    outputs.check_outputs([args.out], args.snapshots)
    if args.snapshots:
        permittivity = np.vstack([read_pictures(path, sensor) for path in args.snapshots])
        check_range("the number of snapshots", len(permittivity), 1, MAX_SNAPSHOTS)
        if permittivity.min() < sensor.low / 2:
            raise SparsefieldError(
                "snapshots hold relative permittivity, but some are far below low"
            )
        fills = (permittivity - sensor.low) / (sensor.high - sensor.low)
    else:
        fills = snapshots(sensor, 2000)

    basis = rsopnmf(fills, args.rank, args.iterations, progress=True)
    pictures = np.full((basis.shape[1], *sensor.inside.shape), np.nan, np.float32)
    pictures[:, sensor.inside] = basis.T
    scale = figures.Scale("weight", 0, float(basis.max()))
    with args.out.open("wb") as file:
        np.save(file, pictures)
    titles = [str(column + 1) for column in range(len(pictures))]
    figures.sheet(pictures, titles, scale, side=96).save(args.out.with_suffix(".png"))
    lost = np.linalg.norm(fills - fills @ basis @ basis.T) / np.linalg.norm(fills)
    print(f"{len(pictures)} basis pictures in {args.out}; they miss {lost:.1%} of the snapshots")
