"""What the three programs share: finding their commands, logging, and reporting failure."""

import argparse
import importlib.util
import io
import logging
import pkgutil
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import TypeAlias

from node.errors import SparsefieldError

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def make_parser(program: str, summary: str, package: ModuleType) -> argparse.ArgumentParser:
    """Each module has `add_parser(commands)`, which sets a default `run(args) -> int | None`."""
    parser = argparse.ArgumentParser(prog=program, description=summary)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in pkgutil.iter_modules(package.__path__):
        if not module.name.startswith("_"):
            importlib.import_module(f"{package.__name__}.{module.name}").add_parser(commands)
    return parser


def run(program: str, summary: str, package: ModuleType, argv: Sequence[str] | None) -> int:
    """Run one of the commands in `package`, and return the exit status."""
    args = make_parser(program, summary, package).parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(levelname)s: %(message)s")
    for name in ("node", "basestation", "export"):
        logging.getLogger(name).setLevel(logging.INFO)
    try:
        return args.run(args) or 0
    except (SparsefieldError, OSError) as error:
        message = str(error)
    except ModuleNotFoundError as error:
        message = f"{error.name} is not installed. {_install_line(program, error.name)}"
    except KeyboardInterrupt:
        return 130
    print(f"{program}: {message}", file=sys.stderr)
    return 1


def four_numbers(text: str) -> list[float]:
    """An option's type, for a box."""
    try:
        left, top, width, height = map(float, text.strip("[] ").split(","))
    except ValueError:
        raise argparse.ArgumentTypeError("write four numbers, such as 0.1,0,0.8,1") from None
    return [left, top, width, height]


def _install_line(program: str, missing: str | None) -> str:
    # Where ONNX Runtime is there already, `cpu` might be installed over `gpu`.
    extras = "station" if importlib.util.find_spec("onnxruntime") else "cpu"
    if program.endswith("export"):
        extras += ",train"
    elif missing in ("tensorflow", "keras"):
        extras += ",tf"
    return f'Install sparsefield again with its extras; in a clone: pip install ".[{extras}]"'
