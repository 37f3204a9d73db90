"""The options of every command that works on a station's data folder."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from basestation.config import Config


def add_store_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, metavar="DIR", help="the station's data folder")
    parser.add_argument("--config", type=Path, metavar="FILE", help="the station's TOML settings")


def config_from(args: argparse.Namespace, **overrides: Any) -> "Config":
    from basestation.config import load_config

    return load_config(args.config, {"data": args.data, **overrides})


def add_table_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--since", metavar="DATE", help="the first day, such as 2026-06-01, or a time in it")
    add("--until", metavar="DATE", help="the last day, or a time in it")
    add(
        "--excel",
        nargs="?",
        const="point",
        choices=["point", "comma"],
        help="write the crop tables for an Excel that has this decimal mark (default point)",
    )
