"""`sparsefield status`: how each node stands."""

import argparse

from basestation.commands._store_options import add_store_options, config_from
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "show each node's frames, the gaps in them, its heartbeat, and what was set aside"
    parser = commands.add_parser("status", help=summary, description=summary)
    add_store_options(parser)
    parser.add_argument("--json", action="store_true", help="everything, as JSON")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    import json

    from basestation.admin.status import as_text, read_status

    status = read_status(config_from(args).data)
    print(json.dumps(status, indent=1) if args.json else as_text(status))
