"""`sparsefield-export ect`: train the networks of `auto` for a sensor and its materials."""

import argparse
from pathlib import Path

from basestation.commands.ect.options import add_sensor_options
from node.errors import SparsefieldError
from node.support.command_line import Commands
from node.support.toml_settings import check_range


def add_parser(commands: Commands) -> None:
    summary = "simulate a capacitance sensor, and train and export its networks"
    parser = commands.add_parser("ect", help=summary, description=summary)
    add = parser.add_argument
    add_sensor_options(parser)
    add("--out", required=True, type=Path, metavar="DIR")
    add("--scenes", type=int, default=50_000, metavar="N", help="to simulate (default 50000)")
    add("--steps", type=int, default=1400, metavar="N", help="of training (default 1400)")
    add("--width", type=int, default=192, metavar="N", help="of the network (default 192)")
    add("--start", type=Path, metavar="DIR", help="train this model further, at its own width")
    add("--seed", type=int, default=0)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.ect.sensor_file import load_sensor

    sensor = load_sensor(args.sensor, args.low, args.high)
    if sensor.sensitivity is not None:
        raise SparsefieldError(
            f"{args.sensor}: networks learn from the forward model: describe the sensor, "
            "and leave its sensitivity matrix out"
        )
    check_range("--scenes", args.scenes, 1000, 2_000_000)
    check_range("--steps", args.steps, 10, 10_000_000)
    check_range("--width", args.width, 16, 512)
    check_range("--seed", args.seed, 0, 2**31)
    args.out.mkdir(parents=True, exist_ok=True)

    from export.ect.model_folder import write_model
    from export.ect.training import train
    from export.ect.validation import errors_of
    from export.going_live import draft_in, go_live, set_aside

    trained = train(sensor, args.scenes, args.steps, args.width, args.seed, args.start)
    with draft_in(args.out) as draft:
        write_model(trained, draft)
        live, new = errors_of([args.out, draft], sensor)
        if new > live:
            print(
                f"On unseen scenes its image error is {new:.1f}%, and that of the model in "
                f"{args.out} is {live:.1f}%, so that one stays in use.\n"
                f"The new model is kept in {set_aside(draft, args.out)}"
            )
            return
        go_live(draft, args.out)
    error = trained.record["image_error"]
    print(f"Image error on noisy, faulty training scenes: {error:.1%}. Use --model {args.out}")
