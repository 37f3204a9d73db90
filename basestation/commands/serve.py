"""`sparsefield serve`: the station."""

import argparse

from basestation.commands._store_options import add_store_options, config_from
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "take frames from nodes, keep them, solve them, and serve the page"
    parser = commands.add_parser("serve", help=summary, description=summary)
    add_store_options(parser)
    broker = parser.add_mutually_exclusive_group()
    broker.add_argument("--broker", metavar="URL", help="use this broker, not the embedded one")
    broker.add_argument(
        "--mqtt-port", type=int, metavar="N", help="the embedded broker's port (default 1883)"
    )
    add = parser.add_argument
    add("--topic", metavar="PREFIX", help="take the nodes under this topic (default sparsefield)")
    add("--http-port", type=int, metavar="N", help="the page's port (default 8080)")
    add("--method", choices=["auto", "engecs"], help="for cameras with no method of their own")
    add("--workers", type=int, metavar="N", help="solver processes (default: one a core, up to 4)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from node.errors import SparsefieldError
    from node.support.service import log_as_service, stop_on_signals

    stop = stop_on_signals()
    config = config_from(
        args,
        mqtt_port=args.mqtt_port,
        workers=args.workers,
        broker={"url": args.broker, "topic": args.topic},
        http={"port": args.http_port},
        pictures={"method": args.method},
    )
    if args.mqtt_port and config.station.broker.url:
        raise SparsefieldError(f"--mqtt-port is for the embedded broker; {args.config} names one")

    from basestation.service.station import serve

    log_as_service()
    serve(config, stop)
