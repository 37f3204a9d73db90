"""The examples in the manual's pages, to be run as they are printed."""

import importlib
import re
import shlex
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROGRAMS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]


def blocks(page, language, heading):
    """The fenced blocks between a heading and the next."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    section = re.search(rf"^#+ {heading}\n((?:```.*?```|.)*?)(?=^#|\Z)", text, re.M | re.S)[1]
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.M | re.S)


def write_files(page, heading, folder=Path()):
    """Each TOML block, under the name in its first line."""
    for block in blocks(page, "toml", heading):
        (folder / block.split()[1]).write_text(block, encoding="utf-8")


def commands(page, heading):
    lines = "".join(blocks(page, "sh", heading)).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True) for line in lines]


def run(line, *more):
    """In this process, to spare each the imports. `more` adds options or overrides them."""
    main = importlib.import_module(PROGRAMS[line[0]].split(":")[0]).main
    assert main([*line[1:], *map(str, more)]) == 0
