"""`sparsefield broker-config`: mosquitto for nodes on a network."""

import argparse
from pathlib import Path

from basestation.broker.options import DEFAULT_PERSISTENCE, add_folder_option
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "write mosquitto's whole configuration, with certificates and the station's login"
    parser = commands.add_parser("broker-config", help=summary, description=summary)
    add_folder_option(parser)
    add = parser.add_argument
    add(
        "--host",
        action="append",
        required=True,
        metavar="NAME",
        help="name or address by which nodes reach this machine; repeat it for others",
    )
    add("--port", type=int, default=8883, metavar="N", help="default 8883")
    add("--listen", metavar="ADDRESS", help="listen on this address only (default: all)")
    add(
        "--persistence",
        type=Path,
        metavar="DIR",
        help=f"where mosquitto keeps its queue (default: as before, or {DEFAULT_PERSISTENCE})",
    )
    add("--user", default="mosquitto", help="the user that mosquitto runs as (default mosquitto)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.broker.site import edit_site
    from node.protocol.topics import DEFAULT_PREFIX
    from node.support.toml_settings import check_range

    check_range("--port", args.port, 1, 65535)
    with edit_site(args.dir, create=True) as site:
        persistence = args.persistence or site.persistence() or DEFAULT_PERSISTENCE
        site.configure(args.host, args.port, args.listen, persistence, args.user)
        station = site.station_file(DEFAULT_PREFIX)
    print(f"Start the broker:  mosquitto -c {site.folder / 'mosquitto.conf'}")
    print(f"Start the station: sparsefield serve --config {station}")
    print(f"Add nodes:         sparsefield enrol --dir {site.folder} NAME...")
