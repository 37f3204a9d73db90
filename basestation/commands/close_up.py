"""`sparsefield close-up`: part of an original, from the node's card."""

import argparse
from pathlib import Path

from basestation.commands._store_options import add_store_options, config_from
from basestation.support.times import date_and_time
from node.support.command_line import Commands, four_numbers


def add_parser(commands: Commands) -> None:
    summary = "ask a camera for part of an original, as a photograph"
    parser = commands.add_parser("close-up", help=summary, description=summary)
    add_store_options(parser)
    add = parser.add_argument
    add("--node", required=True, metavar="NAME", help="the camera")
    add("--at", type=date_and_time, metavar="TIME", help="such as 2027-06-01T12:00 (default: last)")
    add("--box", type=four_numbers, metavar="L,T,W,H", help="shares of the picture (default: all)")
    add("--bytes", type=int, metavar="B", help="at most (default 20000, or 2000 on a radio)")
    add("--out", type=Path, metavar="FILE", help="with --wait: write it here, as .avif, .png, .jpg")
    add("--wait", type=float, metavar="SECONDS", help="stay until it has come, or fail")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    import time

    from basestation.data_folder import open_store
    from basestation.kinds.pictures.orders import close_ups
    from basestation.kinds.pictures.orders.asking import ask_for_close_up
    from basestation.kinds.pictures.orders.waiting import wait_until_done
    from basestation.store.nodes import node_id
    from basestation.support.times import utc
    from node.crop import WHOLE
    from node.errors import SparsefieldError
    from node.support.toml_settings import check_range

    check_range("--wait", args.wait, 0)
    if args.out and args.wait is None:
        raise SparsefieldError("--out goes with --wait")
    file_format = args.out and close_ups.format_of(args.out)
    with open_store(config_from(args).data) as db:
        node = node_id(db, args.node)
        order = ask_for_close_up(db, node, args.at, args.box or WHOLE, args.bytes)
        if args.wait is None:
            print(f"Close-up {order} is asked for. It will be on the page, and in `dump`.")
            return
        wait_until_done(db, order, args.node, time.monotonic() + args.wait)
        got, avif = close_ups.find_close_up(db, node, order), close_ups.file_of(db, order)
    assert got and avif
    if got.missed_by is not None:
        print("The card no longer has that original, so this is the nearest that it has.")
    print(f"A photograph of {utc(got.captured)}: {got.width}x{got.height}, {got.bytes} bytes")
    if args.out:
        args.out.parent.mkdir(parents=True, exist_ok=True)
        args.out.write_bytes(close_ups.converted(avif, file_format))
