"""`sparsefield dump`: a station's results as ordinary files."""

import argparse
from pathlib import Path

from basestation.commands._store_options import add_store_options, config_from
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "write a station's results as PNG, CSV and NPY files, a folder for each node"
    parser = commands.add_parser("dump", help=summary, description=summary)
    add_store_options(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--node", action="append", metavar="NAME", help="only this node")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.admin.dump import dump_store, folder_names
    from basestation.data_folder import open_store
    from basestation.store.queue import queued_count

    config = config_from(args)
    with open_store(config.data, to_read=True) as db:
        queued = queued_count(db)
        counts = dump_store(db, args.out, args.node, config.site if args.config else None)
        folders = folder_names(db)
    for name, count in counts.items():
        print(f"{name}: {count} results in {args.out / folders[name]}")
    if queued:
        print(f"{queued} frames are still to be solved")
