"""`sparsefield import`: what a node kept on its card, into the station."""

import argparse
import logging
from pathlib import Path

from basestation.commands._store_options import add_store_options, config_from
from node.support.command_line import Commands

log = logging.getLogger(__name__)


def add_parser(commands: Commands) -> None:
    summary = "fill lost frames from a node's originals folder, and report the true error"
    parser = commands.add_parser("import", help=summary, description=summary)
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="FOLDER", help="originals, or a node's state")
    add_store_options(parser)
    add("--node", metavar="NAME", help="the station's name for the node, if not its own")
    add("--out", type=Path, metavar="DIR", help="write each pair, and a table of errors, here")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from basestation.admin.importing.card_import import import_card
    from basestation.data_folder import open_store
    from node.errors import SparsefieldError
    from node.protocol.topics import check_name

    config = config_from(args)
    if args.node is not None:
        check_name(args.node)
        if len(args.folders) > 1:
            raise SparsefieldError("--node goes with one folder")
    failed = False
    with open_store(config.data) as db:
        for folder in args.folders:
            try:
                for line in import_card(db, config, folder, args.node, args.out):
                    print(line, flush=True)
            except SparsefieldError as error:
                log.error("%s", error)
                failed = True
    return int(failed)
