"""The `[camera]` table before it is checked: the options that override it, and its secrets."""

import argparse
import re
from pathlib import Path
from typing import Any

from node.settings import add_sensing_options, sensing_options
from node.support.command_line import four_numbers


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("camera")
    add = group.add_mutually_exclusive_group().add_argument
    add("--camera", type=_place, metavar="PATH", help="a picture, a folder, or a snapshot's URL")
    add(
        "--camera-command",
        dest="camera",
        type=lambda text: {"source": "command", "command": text},
        metavar="COMMAND",
        help="a command that writes a picture to {output}, or else to standard output",
    )
    add(
        "--rpicam",
        dest="camera",
        action="store_const",
        const={"source": "rpicam"},
        help="a Raspberry Pi camera, with white balance and focus locked",
    )
    add = group.add_argument
    add(
        "--crop",
        type=four_numbers,
        metavar="L,T,W,H",
        help="the part to keep, as shares from 0 to 1",
    )
    add("--hours", metavar="HH:MM-HH:MM", help="take pictures only in these hours")
    add("--originals-mb", type=float, metavar="MB", help="cap (default 4000); 0 keeps none")
    add_sensing_options(parser)


def options(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(args, name) for name in ("every", "crop", "hours")}
    tables = {"sensing": sensing_options(args), "originals": {"megabytes": args.originals_mb}}
    return (args.camera or {}) | given | tables


def holds_secret(table: Any) -> bool:
    """Whether a `[camera]` table has a password, or an address that may carry one."""
    if not isinstance(table, dict):
        return False
    addresses = f"{table.get('url', '')} {table.get('command', '')}"
    in_address = r"://\S*(@|[?&]\w*(pass|pwd|token|key|auth)\w*=)"
    in_option = r"\s(-u|--user)[ =]?\S+:|\s--?[\w-]*password|authorization:"
    return "password" in table or bool(re.search(f"(?i){in_address}|{in_option}", addresses))


def _place(text: str) -> dict[str, Any]:
    if re.match(r"\w+://", text):
        return {"source": "url", "url": text}
    return {"source": "path", "path": Path(text)}
