"""The `sparsefield-node` program."""

from collections.abc import Sequence

from node import commands
from node.support import command_line


def main(argv: Sequence[str] | None = None) -> int:
    summary = "Measure pictures and capacitances, and send them to a station."
    return command_line.run("sparsefield-node", summary, commands, argv)
