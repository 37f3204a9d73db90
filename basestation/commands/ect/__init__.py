"""`sparsefield ect`: capacitance tomography."""

from basestation.commands.ect import basis, calibrate, fit, reconstruct, simulate, solve
from node.support.command_line import Commands


def add_parser(commands: Commands) -> None:
    summary = "capacitance tomography: reconstruct, simulate, make a basis, calibrate a stream"
    parser = commands.add_parser("ect", help=summary, description=summary)
    subcommands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (reconstruct, simulate, basis, fit, calibrate, solve):
        module.add_parser(subcommands)
