"""`sparsefield plan`: quality, bytes and pictures a day for the user's own pictures and link."""

import argparse
from pathlib import Path

from node.protocol.airtime import REGIONS
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "show what each byte budget gives on your pictures and your LoRaWAN link"
    parser = commands.add_parser("plan", help=summary, description=summary)
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PICTURES", help="pictures or folders")
    add("--out", type=Path, default=Path("plan"), metavar="DIR", help="default: plan")
    add("--region", type=str.upper, choices=REGIONS, default="EU868", help="default: EU868")
    add("--data-rate", type=int, metavar="DR", help="default: the one of SF7 at 125 kHz")
    add("--airtime", type=float, default=30, metavar="S", help="seconds a day (default 30)")
    add("--loss", type=float, default=0, metavar="P", help="share of packets lost, such as 0.2")
    add("--bytes", type=int, nargs="+", metavar="B", help="default: from 1/4 packet to 10")
    add("--size", metavar="WxH", help="default: as a live camera, such as 74x55 for 4:3")
    add("--regions", type=int, default=0, metavar="N", help="how many regions the camera measures")
    add("--stills", action="store_true", help="the pictures are unrelated")
    add("--changes", action="store_true", help="plan change frames, which need a way back")
    add("--frames", type=int, default=40, metavar="N", help="use the first N (default 40)")
    add("--model", type=Path, metavar="DIR", help="default: the shipped model")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.simulation.planning.report import make_plan

    make_plan(args)
