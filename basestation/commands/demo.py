"""`sparsefield demo`: a broker, a station and simulated nodes."""

import argparse
from pathlib import Path

from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "run a broker, a station and simulated nodes, and compare the pictures"
    parser = commands.add_parser("demo", help=summary, description=summary)
    add = parser.add_argument
    add("--out", type=Path, default=Path("out/demo"), metavar="DIR", help="default out/demo")
    add(
        "--frames", type=int, metavar="N", help="send N frames and end (default: 72, then serve on)"
    )
    add("--pictures", type=Path, metavar="DIR", help="real pictures instead of the simulated bed")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.simulation.demo.run import run_demo
    from node.support.service import stop_on_signals
    from node.support.toml_settings import check_range

    check_range("--frames", args.frames, 1, 10_000)
    run_demo(args.out, args.frames, args.pictures, stop_on_signals())
