"""`sparsefield ect solve`: every tomogram of a stretch of a station's stored readings."""

import argparse
import functools
import math

from basestation.commands._store_options import add_store_options, config_from
from basestation.commands.ect.options import add_output_options
from basestation.support.times import date_and_time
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
    from basestation.data_folder import open_store
    from basestation.ect.outputs import Outputs, check_outputs
    from basestation.ect.recordings import MAX_FRAMES
    from basestation.kinds.capacitance import KIND
    from basestation.kinds.capacitance.on_demand import count_between, solve_between
    from basestation.store.database import snapshot

    config = config_from(args)
    settings = config.settings_for(args.node, KIND)
    outputs = Outputs(args.out, args.summary, args.quantity, args.baseline, config.site.zone)
    check_outputs(outputs.paths)
    with open_store(config.data) as db, snapshot(db):
        frames = count_between(db, args.node, args.since, args.until, MAX_FRAMES)
        if not frames:
            raise SparsefieldError(f"{args.node} has no readings in that time")
        if frames > MAX_FRAMES:
            raise SparsefieldError(f"that is over {MAX_FRAMES} frames: give --since and --until")
        blocks = functools.partial(solve_between, db, args.node, settings, args.since, args.until)
        outputs.write(settings.load_sensor(), frames, blocks)
    print(f"{frames} frames: {', '.join(map(str, outputs.paths))}")
