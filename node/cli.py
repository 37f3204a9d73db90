"""The `sparsefield-node` program."""

import os
from collections.abc import Sequence

from node import commands
from node.support import command_line


def main(argv: Sequence[str] | None = None) -> int:
    # A node's matrices are small. On a busy machine, more threads only wait for each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    summary = "Measure pictures and capacitances, and send them to a station."
    return command_line.run("sparsefield-node", summary, commands, argv)
