"""`sparsefield ect calibrate`: record, load or list a streaming sensor's calibrations."""

import argparse
import dataclasses
import time
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING

from basestation.commands._store_options import add_store_options, config_from
from basestation.kinds.capacitance import KIND
from basestation.kinds.capacitance.calibrations import STATES, Stored, list_calibrations
from basestation.support.times import date_and_time, utc
from node.errors import SparsefieldError
from node.support.clock import DAY
from node.support.command_line import Commands
from node.support.toml_settings import check_range

if TYPE_CHECKING:
    from basestation.ect.sensor import Sensor


def add_parser(commands: Commands) -> None:
    summary = "record a sensor's calibration from its stream or load it from files; list them"
    parser = commands.add_parser("calibrate", help=summary, description=summary)
    add = parser.add_argument
    add_store_options(parser)
    add("--node", required=True, metavar="NAME")
    add("--record", choices=STATES, help="the state that the sensor is in")
    add("--seconds", type=float, default=5.0, help="how long to record (default 5)")
    add("--at", type=date_and_time, metavar="TIME", help="use stored readings from this time")
    add("--wait", type=float, default=3600, metavar="SECONDS", help="for a reading (default 3600)")
    add("--empty", type=Path, metavar="FILE")
    add("--full", type=Path, metavar="FILE")
    add("--valid-from", type=date_and_time, metavar="TIME", help="backdate it, and solve again")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.data_folder import open_store
    from basestation.kinds.capacitance.recording import put_in_force
    from node.protocol.topics import check_name

    check_name(args.node)
    check_range("--seconds", args.seconds, 0, DAY)
    config = config_from(args)
    with open_store(config.data) as db:
        if args.record or args.empty or args.full:
            try:
                sensor = config.settings_for(args.node, KIND).load_sensor()
                put_in_force(db, args.node, sensor, _new(db, sensor, args), args.valid_from)
            except SparsefieldError as error:
                raise SparsefieldError(f"{args.node}: {error}") from None
        stored = list_calibrations(db, args.node)
    for c in stored:
        print(f"{c.state:5}  from {utc(c.valid_from)}  {c.frames} frames from the {c.source}")
    for state in STATES:
        if all(c.state != state for c in stored):
            print(f"{args.node} has no {state} calibration yet")


def _new(db: Connection, sensor: "Sensor", args: argparse.Namespace) -> list[Stored]:
    from basestation.kinds.capacitance.recording import from_stream, record_live
    from basestation.kinds.capacitance.stream import from_file

    new = [
        dataclasses.replace(from_file(path, sensor, state, "file"), valid_from=time.time())
        for state in STATES
        if (path := getattr(args, state))
    ]
    if args.record and args.at is None:
        print(f"Recording: keep the sensor {args.record}", flush=True)
        new.append(record_live(db, args.node, args.record, args.seconds, args.wait))
    elif args.record:
        stored = from_stream(db, args.node, args.record, args.at, args.at + args.seconds)
        if stored is None:
            raise SparsefieldError(f"no reading in the {args.seconds:g} s from {utc(args.at)}")
        new.append(stored)
    return new
