"""`sparsefield rebuild`: solve the stored frames again."""

import argparse
from pathlib import Path

from basestation.commands._store_options import add_store_options, config_from
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "recompute results from the stored packets, with the present model and settings"
    parser = commands.add_parser("rebuild", help=summary, description=summary)
    add_store_options(parser)
    add = parser.add_argument
    add("--node", action="append", metavar="NAME", help="only this node")
    add("--method", choices=["auto", "engecs"], help="for cameras with no method of their own")
    add("--model", type=Path, metavar="DIR", help="for cameras with no model of their own")
    add("--no-keep", dest="keep", action="store_false", help="keep no copy of the present results")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.admin.rebuild import rebuild_here, requeue_nodes
    from node.errors import SparsefieldError
    from node.support.service import FolderInUseError

    config = config_from(args, pictures={"method": args.method, "model": args.model})
    try:
        print(f"{rebuild_here(config, args.node, args.keep)} frames are rebuilt")
    except FolderInUseError:
        if args.method or args.model:
            raise SparsefieldError(
                "the station is running, and solves with its own settings:"
                " stop it, or leave out --method and --model"
            ) from None
        count = requeue_nodes(config.data, args.node, args.keep)
        print(f"The running station will rebuild {count} frames; `sparsefield status` follows it")
