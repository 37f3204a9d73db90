"""`sparsefield-export train`: a picture model from the user's pictures."""

import argparse
import math
import os
from pathlib import Path

from node.command_line import Commands
from node.errors import SparsefieldError

_SHARES = (0.6, 0.2, 0.2)  # A site gains most from its own generator.


def add_parser(commands: Commands) -> None:
    summary = "train a picture model and export it; run it again to resume"
    parser = commands.add_parser("train", help=summary, description=summary)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="pictures or folders")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument(
        "--minutes",
        nargs="+",
        type=float,
        default=[5],
        metavar="M",
        help="in all (default 5), or one each for the generator, the dense and the shaped refiner",
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--model", type=Path, metavar="DIR", help="the model to start from (default: the shipped)"
    )
    start.add_argument("--from-scratch", action="store_true", help="start from random weights")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    minutes = args.minutes
    if len(minutes) not in (1, 3) or not all(0 <= value < math.inf for value in minutes):
        raise SparsefieldError("minutes takes one number or three, none below 0")
    if len(minutes) == 1:
        minutes = [minutes[0] * share for share in _SHARES]

    from basestation.pictures.model import SHIPPED
    from export.pictures.collection import Collection

    start = None if args.from_scratch else args.model or SHIPPED
    if start and start.resolve() == args.out.resolve():
        raise SparsefieldError(f"{args.out}: this is the model to start from; choose another --out")
    pictures = Collection.read(args.paths)
    args.out.mkdir(parents=True, exist_ok=True)

    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    import tf2onnx  # noqa: F401  # Better missed now than after the training.

    from export.pictures.training import train

    report = train(pictures, args.out, start, minutes)
    print(f"Mean PSNR in dB on the last {report.held_out} pictures by name, which were held out:")
    for case, after in report.after.items():
        before = f"{report.before[case]:6.2f} before, " if report.before else ""
        print(f"  {case:18}{before}{after:6.2f} now")
    gains = [report.after[case] - old for case, old in report.before.items() if "auto" in case]
    if gains and sum(gains) <= 0:
        print("The new model is no better than the one it started from. Keep that one.")
    print(f"The model is in {args.out}. Use it with: sparsefield reconstruct --model {args.out} …")
