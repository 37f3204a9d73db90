"""`sparsefield enrol`: let nodes onto the broker."""

import argparse

from basestation.broker.options import RELOAD, add_folder_option
from node.protocol.topics import DEFAULT_PREFIX
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "give nodes a login that reaches only their own topics, and a ready configuration"
    parser = commands.add_parser("enrol", help=summary, description=summary)
    add = parser.add_argument
    add("names", nargs="+", metavar="NAME")
    add_folder_option(parser)
    add("--topic", default=DEFAULT_PREFIX, metavar="PREFIX", help="their station's topic")
    add("--replace", action="store_true", help="give nodes that are enrolled a new password")
    add("--listener", action="store_true", help="a login that may only read alerts, not a node")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.broker.mosquitto import Role
    from basestation.broker.site import edit_site

    role: Role = "listener" if args.listener else "node"
    with edit_site(args.dir) as site:
        paths = site.enrol(args.names, args.topic, args.replace, role)
        station = site.station_file(args.topic)
    use = "Copy each file to its node, as /etc/sparsefield/node.toml:"
    print("The logins are in:" if args.listener else use, *paths, sep="\n  ")
    print(f"Their station's configuration is {station}")
    print(RELOAD)
