"""What docs/architecture.md promises and import-linter cannot see."""

import ast
import dataclasses
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import basestation
import node

ROOT = Path(__file__).parent.parent
SHARED_TABLES = (
    "station|nodes|streams|frames|payloads|memories|traffic|rosters|alerts|notices|rejects"
    "|eras|node_kinds|layouts|labels|events|thresholds"
)


def statements(path):
    """The text of each SQL statement, or piece of one, in a source file."""
    texts = (
        each.value for each in ast.walk(ast.parse(path.read_text())) if type(each) is ast.Constant
    )
    return [
        text for text in texts if re.search(r"\b(SELECT|INSERT|UPDATE|DELETE|REPLACE) ", str(text))
    ]


def test_only_the_store_and_the_kinds_hold_sql_and_only_the_store_writes_shared_tables():
    found = {
        str(path.relative_to(ROOT / "basestation")): " ".join(statements(path))
        for path in (ROOT / "basestation").rglob("*.py")
    }
    outside = {name: sql for name, sql in found.items() if sql and not name.startswith("store/")}
    # The reader's SQL is of a card's own index.
    assert {name for name in outside if not name.startswith("kinds/")} == {
        "admin/importing/reader.py"
    }
    writing = re.compile(rf"(INTO|UPDATE|DELETE FROM) ({SHARED_TABLES})\b")
    assert [name for name, sql in outside.items() if writing.search(sql)] == []


@pytest.mark.parametrize("package", [node, basestation], ids=["node", "basestation"])
def test_each_public_name_documents_its_arguments(package):
    lacking = []
    for name in package.__all__:
        item = getattr(package, name)
        if not (isinstance(item, type) and issubclass(item, Exception)):
            lacking += [f"{name}: {argument}" for argument in undocumented(item)]
    assert not lacking


def undocumented(item):
    """A field has a docstring of its own; any other argument is named in backticks."""
    text = item.__doc__ or ""
    if isinstance(item, type):
        source = inspect.getsource(item)
        text += item.__init__.__doc__ or ""
        if dataclasses.is_dataclass(item):
            text += " ".join(f"`{name}`" for name in re.findall(r'(\w+): .*\n +"""', source))
    return [name for name in inspect.signature(item).parameters if f"`{name}`" not in text]


@pytest.mark.parametrize("package", ["node", "basestation", "export"])
def test_listing_the_commands_loads_no_numerical_library(package):
    code = f"import {package}.cli; {package}.cli.main(['--help'])"
    line = [sys.executable, "-X", "importtime", "-c", code]
    done = subprocess.run(line, cwd=ROOT, check=True, capture_output=True, text=True)
    assert "COMMAND" in done.stdout and "argparse" in done.stderr and "numpy" not in done.stderr
