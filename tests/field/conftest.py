"""Runs on the real things. `make field-test` runs them, and `make test` does not collect them.

What they need is fetched once into .tools/field. All that then runs has a network namespace of its
own, or the loopback address alone.
"""

import os
import shutil

import pytest

from tests.field import supplies


@pytest.fixture(scope="session")
def need():
    """Skips unless these programs are installed and, with `root`, unless we are root."""

    def check(*programs, root=True):
        if missing := [name for name in programs if not shutil.which(name)]:
            pytest.skip(f"needs {', '.join(missing)}")
        if root and os.geteuid():
            pytest.skip("needs root")

    return check


@pytest.fixture(scope="session")
def debian(need):
    need("debootstrap")
    return supplies.debian()
