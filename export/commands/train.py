"""`sparsefield-export train`: a picture model from the user's pictures."""

import argparse
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING

from node.errors import SparsefieldError
from node.support.command_line import Commands

if TYPE_CHECKING:
    from export.pictures.collection import Collection
    from export.pictures.training import Report

_SHARES = (0.5, 0.15, 0.15, 0.2)  # A site gains most from its own generator.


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
        help="in all (default 5), or one each for the generator, the dense refiner, the shaped"
        " refiner and, if given, the change refiner",
    )
    parser.add_argument(
        "--size", metavar="WxH", help="as sent (default: what an originals folder says, or 64x64)"
    )
    parser.add_argument(
        "--crop",
        nargs=4,
        type=float,
        metavar=("LEFT", "TOP", "WIDTH", "HEIGHT"),
        help="the nodes' crop rectangle, as shares of the sides",
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--model", type=Path, metavar="DIR", help="the model to start from (default: the shipped)"
    )
    start.add_argument("--from-scratch", action="store_true", help="start from random weights")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    minutes = args.minutes
    if len(minutes) not in (1, 3, 4) or not all(0 <= value < math.inf for value in minutes):
        raise SparsefieldError("minutes takes one number, three or four, none below 0")
    if len(minutes) == 1:
        minutes = [minutes[0] * share for share in _SHARES]
    minutes += [0] * (len(_SHARES) - len(minutes))

    from basestation.pictures.model import SHIPPED
    from export.pictures.reading import read_collection
    from node.crop import check_box
    from node.settings import Sensing
    from node.support.toml_settings import parse_size

    start = None if args.from_scratch else args.model or SHIPPED
    if start and start.resolve() == args.out.resolve():
        raise SparsefieldError(f"{args.out}: this is the model to start from; choose another --out")
    if box := args.crop and tuple(args.crop):
        check_box("--crop", box)
    size = Sensing(size=parse_size(args.size)).size if args.size else None
    pictures = read_collection(args.paths, size, box, fine_tuning=bool(start))
    args.out.mkdir(parents=True, exist_ok=True)

    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    import tf2onnx  # noqa: F401  # Better missed now than after the training.

    from export.pictures.training import train

    _tell(train(pictures, args.out, start, minutes), pictures, args.out)


def _tell(report: "Report", pictures: "Collection", out: Path) -> None:
    from export.pictures.validation import no_better_for, worse_for

    held, day = sum(pictures.held_counts()), pictures.held_since
    steps = ", ".join(f"{name} {count}" for name, count in report.steps.items())
    print(f"Steps on {len(pictures) - held} pictures: {steps}")
    if day:
        print(f"Held out: the {held} pictures from {day} on. A gain fades as the crop changes.")
    else:
        print(f"Held out: the last {held} by name, as there are no later days to spare.")
        print("If they show the scene that was trained on, expect less on days to come.")
    models = {"before": report.before, "now": report.after}
    models |= {"finished": report.finished, "in use": report.live}
    columns = {title: scores.cases for title, scores in models.items() if scores}
    print(f"{'Mean PSNR in dB':28}" + "".join(f"{title:>10}" for title in columns))
    for case in report.after.cases:
        print(f"  {case:26}" + "".join(f"{cases[case]:10.2f}" for cases in columns.values()))
    if report.finished:
        print('It was then finished on those days too, so only "now" scores unseen pictures.')
    if report.live and report.folder != out:
        kinds = " and ".join(worse_for(report.live, report.finished or report.after))
        print(f"For {kinds} frames it is worse than the model in {out}, which stays in use.")
        print(f"The new model is kept in {report.folder}")
        return
    for kind in no_better_for(report.before, report.after) if report.before else ():
        print(f"For {kind} frames it is no better than the model it started from. Keep that one.")
    print(f"The model is in {out}. Give that as --model, or as a station's pictures.model")
