"""`sparsefield ect calibrate`: record, load or list a streaming sensor's calibrations."""

import argparse
import dataclasses
import time
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING

from basestation.commands._store_options import add_store_options, config_from
from basestation.ect.choices import STATES
from basestation.support.times import date_and_time, utc
from node.errors import SparsefieldError
from node.support.command_line import Commands
from node.support.toml_settings import check_range

if TYPE_CHECKING:
    from basestation.ect.sensor import Sensor
    from basestation.kinds.capacitance.calibrations import Stored
    from basestation.kinds.capacitance.settings import CapacitanceSettings


def add_parser(commands: Commands) -> None:
    summary = "record, load, list, withdraw or backdate a sensor's calibrations"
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
    one = parser.add_mutually_exclusive_group().add_argument
    one("--withdraw", type=int, metavar="N", help="stop using that calibration, and solve again")
    one("--restore", type=int, metavar="N", help="undo --withdraw")
    one("--backdate", type=int, metavar="N", help="give it the date of --valid-from")
    add("--fit", type=Path, metavar="FILE.toml", help="as `ect fit`, to the newest calibrations")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.data_folder import open_store
    from basestation.ect.sensor_file import write_fitted
    from basestation.kinds.capacitance import KIND
    from basestation.kinds.capacitance.revising import listing, newest_calibration
    from node.protocol.topics import check_name

    check_name(args.node)
    check_range("--seconds", args.seconds, 0, 86400)
    config = config_from(args)
    settings = config.settings_for(args.node, KIND)
    with open_store(config.data) as db:
        try:
            _change(db, settings, args)
        except SparsefieldError as error:
            raise SparsefieldError(f"{args.node}: {error}") from None
        sensor = settings.load_sensor() if settings.sensor else None
        stored, newest = (
            listing(db, args.node, sensor),
            sensor and newest_calibration(db, args.node, sensor),
        )
    for c in stored:
        standing = "withdrawn" if c.withdrawn else "not used" * bool(settings.sensor and not c.used)
        source = f"{c.frames} frames from the {c.source}"
        print(
            f"{c.state:5}  from {utc(c.valid_from)}  {source}  number {c.id}  {standing}".rstrip()
        )
        for doubt in c.doubts:
            print(f"       {doubt}")
    for state in STATES:
        if all(c.state != state or c.withdrawn for c in stored):
            print(f"{args.node} has no {state} calibration yet")
    if args.fit and not newest:
        raise SparsefieldError(f"{args.node}: a fit needs its sensor and both calibrations")
    if newest and (finding := write_fitted(newest, args.fit) if args.fit else newest.misfit):
        print(finding)


def _change(db: Connection, settings: "CapacitanceSettings", args: argparse.Namespace) -> None:
    from basestation.kinds.capacitance.revising import put_in_force, revise

    is_new = args.record or args.empty or args.full
    if (args.valid_from is None) != (args.backdate is None) and (args.backdate or not is_new):
        raise SparsefieldError("--valid-from goes with --backdate N, or with a new calibration")
    if args.at is not None and not args.record:
        raise SparsefieldError("--at goes with --record")
    for number, withdrawn in ((args.withdraw, True), (args.restore, False), (args.backdate, None)):
        if number is not None:
            date = args.valid_from if withdrawn is None else None
            revise(db, args.node, settings.load_sensor(), number, withdrawn, date)
    if is_new:
        sensor = settings.load_sensor()
        put_in_force(db, args.node, sensor, _new(db, sensor, args), args.valid_from)


def _new(db: Connection, sensor: "Sensor", args: argparse.Namespace) -> list["Stored"]:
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
        new.append(from_stream(db, args.node, args.record, args.at, args.at + args.seconds))
    return new
