"""The `sparsefield` program."""

from collections.abc import Sequence

from basestation import commands
from node.support import command_line


def main(argv: Sequence[str] | None = None) -> int:
    summary = "Rebuild pictures and tomograms from what the nodes send."
    return command_line.run("sparsefield", summary, commands, argv)
