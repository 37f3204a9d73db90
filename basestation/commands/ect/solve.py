"""`sparsefield ect solve`: every tomogram of a stretch of a station's stored readings."""

import argparse
import math

from basestation.commands._store_options import add_store_options, config_from
from basestation.commands.ect.options import add_output_options
from basestation.kinds.capacitance import KIND
from basestation.support.times import date_and_time, utc
from node.errors import SparsefieldError
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "solve a station's stored readings, all of them and not one a second"
    parser = commands.add_parser("solve", help=summary, description=summary)
    add = parser.add_argument
    add_store_options(parser)
    add("--node", required=True, metavar="NAME")
    add("--since", type=date_and_time, default=0.0, metavar="TIME", help="as 2027-05-01T08:00:00")
    add("--until", type=date_and_time, default=math.inf, metavar="TIME")
    add_output_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from basestation.data_folder import open_store
    from basestation.ect import outputs
    from basestation.ect.tables import MAX_FRAMES
    from basestation.kinds.capacitance.on_demand import solve_between

    config = config_from(args)
    settings = config.settings_for(args.node, KIND)
    outputs.check_outputs(args.out)
    times: list[float] = []
    pictures = []
    with open_store(config.data, to_read=True) as db:
        for when, solved in solve_between(db, args.node, settings, args.since, args.until):
            times.extend(when)
            pictures.append(solved)
            if len(times) > MAX_FRAMES:
                raise SparsefieldError(
                    f"that is over {MAX_FRAMES} frames: give --since and --until"
                )
    if not times:
        raise SparsefieldError(f"{args.node} has no readings in that time")
    frames = np.concatenate(pictures)
    outputs.write_all(args.out, settings.load_sensor(), frames, args.quantity, args.baseline)
    print(f"{len(frames)} frames from {utc(times[0])} to {utc(times[-1])}")
