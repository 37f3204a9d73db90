"""`sparsefield soak`: show on this machine that nothing is lost."""

import argparse
from pathlib import Path

from node.support.command_line import Commands

TRIALS = ("faults", "scale", "malformed")
_OF_CHANGES = ("change_frames", "wrong")
_MUST_BE_ZERO = ("lost", "stored_twice", "unsolved", "wrong", "crashes")


def add_parser(commands: Commands) -> None:
    summary = "put a scratch station through kills, cut links, a crowd and malformed packets"
    parser = commands.add_parser("soak", help=summary, description=summary)
    add = parser.add_argument
    add("--trial", action="append", choices=TRIALS, help="default: all")
    add(
        "--broker",
        action="append",
        choices=["embedded", "mosquitto"],
        help="default: the embedded one, and mosquitto if it is installed",
    )
    add(
        "--full", action="store_true", help="10,000 frames, 100 kills, 1,000 nodes, 100,000 packets"
    )
    add("--scratch", type=Path, metavar="DIR", help="a folder on the disk that is to be tried")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    import functools
    import tempfile

    from basestation.simulation.soak.faults import run_faults
    from basestation.simulation.soak.malformed import run_malformed
    from basestation.simulation.soak.rig import find_mosquitto
    from basestation.simulation.soak.scale import run_scale

    frames, kills, nodes, rounds, packets = (
        (10_000, 100, 1000, 50, 100_000) if args.full else (80, 3, 100, 10, 2000)
    )
    trials = {
        "faults": functools.partial(run_faults, frames=frames, kills=kills),
        "scale": functools.partial(run_scale, nodes=nodes, rounds=rounds),
        "malformed": functools.partial(run_malformed, count=packets),
    }
    brokers = args.broker or ["embedded", *["mosquitto"] * bool(find_mosquitto())]
    status = 0
    for trial in args.trial or TRIALS:
        for broker in brokers:
            with tempfile.TemporaryDirectory(prefix="sparsefield-soak-", dir=args.scratch) as name:
                figures = trials[trial](Path(name), broker)
            failed = any(figures.get(name) for name in _MUST_BE_ZERO)
            status |= failed
            figures = dict(sorted(figures.items(), key=lambda each: each[0] in _OF_CHANGES))
            text = ", ".join(f"{k.replace('_', ' ')} {round(v, 2):g}" for k, v in figures.items())
            print(f"{'FAILED' if failed else 'passed'}: {trial} on {broker}: {text}", flush=True)
    return status
