"""`sparsefield set`: change cameras' settings from the station."""

import argparse
import re
import time
import tomllib
from typing import Any

from basestation.commands._store_options import add_store_options, config_from
from node.errors import SparsefieldError
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "change a camera's interval, hours, bytes, size, crop or regions"
    parser = commands.add_parser("set", help=summary, description=summary)
    add_store_options(parser)
    add = parser.add_argument
    add("--node", action="append", required=True, metavar="NAME", help="give it again for more")
    add(
        "settings",
        nargs="+",
        metavar="KEY=VALUE",
        help="as in the node's file, such as camera.every=300. With no value, the file rules again",
    )
    add("--wait", type=float, metavar="SECONDS", help="stay until they are applied, or fail")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.data_folder import open_store
    from basestation.kinds.pictures.orders.asking import ask_for_settings, willing
    from basestation.kinds.pictures.orders.waiting import wait_until_done
    from basestation.store.nodes import node_id
    from node.protocol.remote_keys import EVERY
    from node.support.toml_settings import check_range

    check_range("--wait", args.wait, 0)
    values, names = dict(map(_setting, args.settings)), list(dict.fromkeys(args.node))
    deadline, problems = time.monotonic() + (args.wait or 0), []
    with open_store(config_from(args).data) as db:
        nodes = [node_id(db, name) for name in names]
        for name, node, order in zip(
            names, nodes, ask_for_settings(db, nodes, values), strict=True
        ):
            if values.get(EVERY) and willing(db, node).sleeps:
                print(f"{name} runs with --once, so its own timer sets its interval.")
            try:
                if args.wait is not None:
                    wait_until_done(db, order, name, deadline)
                print(f"{name} {'is asked for' if args.wait is None else 'has applied'} them.")
            except SparsefieldError as error:
                problems.append(str(error))
    if problems:
        raise SparsefieldError("\n".join(problems))


def _setting(text: str) -> tuple[str, Any]:
    """A shell takes away quotes, so a value that is not TOML is text."""
    if not (parts := re.fullmatch(r'\s*([^="]+?)(?:"([^"]*)")?\s*=\s*(.*?)\s*', text, re.DOTALL)):
        raise SparsefieldError(f"{text!r}: write KEY=VALUE, such as camera.every=300")
    key = parts[1] + (parts[2] or "")
    try:
        return key, tomllib.loads(f"value = {parts[3]}")["value"]
    except (ValueError, RecursionError):
        return key, parts[3] or None
