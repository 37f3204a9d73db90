"""`sparsefield-node run`: capture, spool and send."""

import argparse
import os
from pathlib import Path

from node.config import SOURCES, load_config
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "capture frames, and keep each on disk until a station has confirmed it"
    parser = commands.add_parser("run", help=summary, description=summary)
    add = parser.add_argument
    add("--config", type=Path, metavar="FILE", help="TOML settings; options override them")
    add("--broker", metavar="URL", help="mqtt://HOST:PORT or mqtts://HOST:PORT")
    add("--topic", metavar="PREFIX", help="the station's topic (default sparsefield)")
    add("--id", metavar="NAME", help="this node's name")
    add("--state", type=Path, metavar="DIR", help="folder for the spool and the counter")
    add("--every", type=float, metavar="SECONDS", help="interval (default 600, or 0 with --once)")
    add("--once", action="store_true", help="go through the input once; exit when it is confirmed")
    add(
        "--wait",
        type=float,
        metavar="SECONDS",
        help="with --once: wait only so long for the link; exit 75 if frames stay in the spool",
    )
    add("--spool-mb", type=float, metavar="MB", help="size of the spool (default 256)")
    add(
        "--no-confirm",
        dest="confirm",
        action="store_false",
        default=None,
        help="for links with no way back: drop a frame as soon as the broker has it",
    )
    for source in SOURCES:
        source.add_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from node.errors import SparsefieldError
    from node.running import run_node
    from node.support.service import log_as_service, stop_on_signals
    from node.support.toml_settings import check_range

    check_range("--wait", args.wait, 0)
    if args.wait is not None and not args.once:
        raise SparsefieldError("--wait goes with --once")
    config = load_config(args)
    log_as_service()
    in_time = run_node(config, args.once, stop_on_signals(), args.wait)
    return 0 if in_time else os.EX_TEMPFAIL
