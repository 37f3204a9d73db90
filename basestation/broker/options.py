"""What the commands for mosquitto share."""

import argparse
from pathlib import Path

DEFAULT_FOLDER = Path("/etc/sparsefield/broker")
RELOAD = "mosquitto applies this when it is reloaded: sudo systemctl reload mosquitto"


def add_folder_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dir", type=Path, default=DEFAULT_FOLDER, help=f"the broker's files ({DEFAULT_FOLDER})"
    )
