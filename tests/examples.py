"""The examples in the manual's pages, to be run as they are printed.

`root` is the source tree whose manual is read: today's, or a release's.
"""

import importlib
import re
import shlex
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def project(root=ROOT):
    return tomllib.loads((root / "pyproject.toml").read_text())["project"]


def fenced(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def command_lines(script):
    """Each call of one of our programs in a shell script, as its words."""
    call = r"(?:^|/bin/| )(sparsefield(?:-node|-export)? [a-z].*)"
    lines = re.findall(call, script.replace("\\\n", " "), re.M)
    return [shlex.split(line, comments=True) for line in lines]


def blocks(page, language, heading, root=ROOT):
    """The fenced blocks between a heading and the next."""
    text = (root / "docs" / page).read_text(encoding="utf-8")
    section = re.search(rf"^#+ {heading}\n((?:```.*?```|.)*?)(?=^#|\Z)", text, re.M | re.S)[1]
    return fenced(section, language)


def write_files(page, heading, folder=Path(), root=ROOT):
    """Each TOML block, under the name in its first line."""
    for block in blocks(page, "toml", heading, root):
        (folder / block.split()[1]).write_text(block, encoding="utf-8")


def commands(page, heading, root=ROOT):
    lines = "".join(blocks(page, "sh", heading, root)).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True) for line in lines]


def run(line, *more):
    """In this process, to spare each the imports. `more` adds options or overrides them."""
    main = importlib.import_module(project()["scripts"][line[0]].split(":")[0]).main
    assert main([*line[1:], *map(str, more)]) == 0
