"""What the commands for mosquitto share."""

import argparse
from pathlib import Path

DEFAULT_FOLDER = Path("/etc/sparsefield/broker")
# Not /var/lib/mosquitto itself, where the machine's own mosquitto keeps a file of the same name.
DEFAULT_PERSISTENCE = Path("/var/lib/mosquitto/sparsefield")
RELOAD = (
    "mosquitto applies this when it is reloaded: sudo systemctl reload sparsefield-broker"
    " (or mosquitto, if that unit reads these files)"
)


def add_folder_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dir", type=Path, default=DEFAULT_FOLDER, help=f"the broker's files ({DEFAULT_FOLDER})"
    )
