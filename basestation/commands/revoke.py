"""`sparsefield revoke`: shut nodes out of the broker."""

import argparse

from basestation.broker.options import RELOAD, add_folder_option
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "withdraw nodes' logins; their stored frames are kept"
    parser = commands.add_parser("revoke", help=summary, description=summary)
    parser.add_argument("names", nargs="+", metavar="NAME")
    add_folder_option(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.broker.site import edit_site

    with edit_site(args.dir) as site:
        site.revoke(args.names)
    print(f"Revoked {', '.join(args.names)}. {RELOAD}")
