"""Times each feature through each interface, on usual inputs and on ten times as much.

Run: python -m benchmarks [changes] [commands] [python] [mqtt] [http]
"""

import argparse
import os
import tempfile
from pathlib import Path

GROUPS = ("changes", "commands", "python", "mqtt", "http")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help="all by default")
    parser.add_argument("--small", action="store_true", help="only the least input of each")
    args = parser.parse_args()
    if unknown := set(args.groups) - set(GROUPS):
        parser.error(f"no group is named {unknown.pop()}")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy is imported

    from benchmarks.interfaces import changes, commands, http, mqtt, python
    from benchmarks.interfaces.inputs import Inputs

    with tempfile.TemporaryDirectory() as scratch:
        inputs = Inputs(Path(scratch), args.small)
        for name, group in zip(GROUPS, (changes, commands, python, mqtt, http), strict=True):
            if name in (args.groups or GROUPS):
                group.run(inputs)
                print()


if __name__ == "__main__":
    main()
