"""The `sparsefield-export` program."""

from collections.abc import Sequence

from export import commands
from node.support import command_line


def main(argv: Sequence[str] | None = None) -> int:
    summary = "Train the station's models and export them to ONNX."
    return command_line.run("sparsefield-export", summary, commands, argv)
