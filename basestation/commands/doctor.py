"""`sparsefield doctor`: check an installation."""

import argparse

from basestation.commands._store_options import add_store_options, config_from
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "check the settings, store, clock, ports and brokers, and that back ends agree"
    parser = commands.add_parser("doctor", help=summary, description=summary)
    add_store_options(parser)
    parser.add_argument("--notify", action="store_true", help="send a test to alerts.notify")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from basestation.admin.doctor import examine

    return 0 if examine(config_from(args), args.notify, ports=args.config is not None) else 1
