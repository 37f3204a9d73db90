"""`sparsefield dump`: a station's results as ordinary files."""

import argparse
from pathlib import Path

from basestation.commands._store_options import add_store_options, add_table_options, config_from
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "write a station's results as PNG, CSV and NPY files, a folder for each node"
    parser = commands.add_parser("dump", help=summary, description=summary)
    add_store_options(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--node", action="append", metavar="NAME", help="only this node")
    add_table_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.admin.dump import dump_store, folder_names
    from basestation.admin.status import unfinished
    from basestation.data_folder import open_store
    from basestation.store.labels import stored_labels
    from basestation.support.times import Span

    config = config_from(args)
    with open_store(config.data, to_read=True) as db:
        notes = unfinished(db)
        site = config.site if args.config else stored_labels(db)
        span = Span.parse(args.since, args.until, site.zone)
        counts = dump_store(db, args.out, args.node, site, span, args.excel)
        folders = folder_names(db)
    for name, count in counts.items():
        print(f"{name}: {count} results in {args.out / folders[name]}")
    for note in notes:
        print(note)
