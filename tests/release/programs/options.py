"""Print the commands, options and choices of the programs given as NAME=MODULE:FUNCTION."""

import argparse
import json
import pkgutil
import sys


class Parser(BaseException):
    """Carries a program's parser out, before it has done anything."""


def hand_over(parser, *_):
    raise Parser(parser)


def describe(name, parser):
    yield name, {flag: list(a.choices or ()) for a in parser._actions for flag in a.option_strings}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, command in action.choices.items():
                yield from describe(f"{name} {word}", command)


argparse.ArgumentParser.parse_args = hand_over
commands = {}
for program, entry in (each.split("=") for each in sys.argv[1:]):
    try:
        pkgutil.resolve_name(entry)([])
    except Parser as parser:
        commands |= describe(program, *parser.args)
print(json.dumps(commands))
