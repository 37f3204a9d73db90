"""Options that the capacitance commands share."""

import argparse
from pathlib import Path

from basestation.ect.choices import STATES


def add_sensor_options(parser: argparse.ArgumentParser) -> None:
    presets = "square12, circle8, circle12, circle16, soil12"
    add = parser.add_argument
    add("--sensor", required=True, type=Path, metavar="NAME|FILE", help=f"{presets}, or TOML")
    add("--low", type=float, metavar="E", help="relative permittivity when empty")
    add("--high", type=float, metavar="E", help="relative permittivity when full")


def add_calibration_options(parser: argparse.ArgumentParser, required: bool = False) -> None:
    for state in STATES:
        text = f"readings of the {state} sensor"
        parser.add_argument(f"--{state}", required=required, type=Path, metavar="FILE", help=text)


def add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--out",
        required=True,
        action="append",
        type=Path,
        metavar="FILE",
        help=".npy, .csv, .png or .gif; may be given more than once",
    )
    add("--quantity", choices=("permittivity", "fraction", "water"), default="permittivity")
    add("--baseline", type=int, metavar="FRAME", help="write the change from this frame")
    add("--summary", type=Path, metavar="FILE", help="CSV of times, fraction, water and health")
