"""`sparsefield backup`: a copy of the store, taken while the station runs."""

import argparse
from pathlib import Path

from basestation.commands._store_options import add_store_options, config_from
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "copy a station's store, even while it runs, to a folder that serve can use"
    parser = commands.add_parser("backup", help=summary, description=summary)
    add_store_options(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.admin.backup import back_up

    frames = back_up(config_from(args).data, args.out)
    print(f"{frames} frames and their results are in {args.out}")
