"""`sparsefield ect reconstruct`: tomograms from a file of readings."""

import argparse
import dataclasses
import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from basestation.commands.ect.options import (
    add_calibration_options,
    add_output_options,
    add_sensor_options,
)
from basestation.ect.choices import Normalisation
from basestation.ect.methods import METHODS
from node.capacitance.source import add_date_order
from node.errors import SparsefieldError
from node.support.command_line import Commands

if TYPE_CHECKING:
    import numpy as np

    from basestation.ect.solver import Tomograms

log = logging.getLogger(__name__)


def add_parser(commands: Commands) -> None:
    summary = "tomograms from a file of readings"
    parser = commands.add_parser("reconstruct", help=summary, description=summary)
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="CSV or other text, NPY or MAT; a frame a row")
    add_sensor_options(parser)
    add_calibration_options(parser)
    add_output_options(parser)
    add_date_order(parser)
    add("--method", choices=METHODS, default="auto")
    add("--normalisation", choices=get_args(Normalisation), default="parallel")
    add("--model", type=Path, metavar="DIR", help="networks from `sparsefield-export ect`")
    add("--basis", type=Path, metavar="FILE", help="a basis from `sparsefield ect basis`")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    import numpy as np
    from tqdm import trange

    from basestation.ect.cleaning import WINDOW
    from basestation.ect.outputs import Outputs, check_outputs
    from basestation.ect.recordings import open_recording, read_calibration
    from basestation.ect.solver import CHUNK
    from basestation.kinds.capacitance.settings import CapacitanceSettings

    names = [field.name for field in dataclasses.fields(CapacitanceSettings)]
    settings = CapacitanceSettings(**{name: getattr(args, name) for name in names})
    outputs = Outputs(args.out, args.summary, args.quantity, args.baseline)
    check_outputs(outputs.paths, [args.file, args.empty, args.full, args.basis])
    if not (args.empty or args.full):
        raise SparsefieldError("give a calibration: --empty, --full or both")
    sensor = settings.load_sensor()
    calibration = read_calibration(sensor, args.empty, args.full)
    with open_recording(args.file, sensor, args.date_order, args.out[0].parent) as recording:
        first, findings = recording.read(0, CHUNK), Counter[str]()
        try:
            calibration.check_order(first.values)
            calibration.check_scale(recording.sample(1000))
        except SparsefieldError as error:
            raise SparsefieldError(f"{args.file}: {error}") from None
        solver = settings.load_solver()

        def blocks() -> Iterator[tuple["np.ndarray", "Tomograms"]]:
            findings.clear()
            history = None
            for start in trange(
                0, recording.frames, CHUNK, unit_scale=CHUNK, delay=2, disable=None
            ):
                values, stamps = recording.read(start, CHUNK)
                solved, history = (
                    solver.solve_raw(calibration, values, history),
                    values[1 - WINDOW :],
                )
                findings.update(_findings(solved))
                yield stamps, solved

        outputs.write(sensor, recording.frames, blocks, timed=bool(np.isfinite(first.stamps).any()))
    for finding, count in (+findings).items():
        log.warning("%s", finding.format(f"{count} of {recording.frames} frames"))
    print(f"{recording.frames} frames by {args.method}: {', '.join(map(str, outputs.paths))}")


def _findings(solved: "Tomograms") -> dict[str, int]:
    from basestation.ect.flags import Flag, Health

    counts = {
        f"electrode {electrode} is {state.name.lower()} in {{}}": count
        for state in (Health.DEAD, Health.STUCK)
        for electrode, count in enumerate((solved.health == state).sum(axis=0).tolist(), 1)
    }
    for flag, meaning in (
        (Flag.OUTSIDE, "{} lie outside the calibration, and are held to its range"),
        (Flag.MISFIT, "{} are flagged misfit: check the sensor's description and the materials"),
        (Flag.UNUSABLE, "{} have too few sound readings, and are NaN: check the cable"),
    ):
        counts[meaning] = int((solved.flags & flag > 0).sum())
    return counts
