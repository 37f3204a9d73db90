"""Each test here runs once for each release, beside today's code. A new release is one more line.

Today's side uses only what the manual documents, so the code behind that can move freely.
"""

import shutil
import subprocess
import sys

import pytest

from tests.examples import ROOT
from tests.release.version import Version

RELEASES = {
    "0.1.0": "cf45820",
}


@pytest.fixture(scope="session", params=RELEASES)
def release(request, tmp_path_factory):
    commit, folder = RELEASES[request.param], tmp_path_factory.mktemp("release")
    git = ["git", "-C", ROOT]
    is_there = [*git, "cat-file", "-e", commit]
    if not shutil.which("git") or subprocess.run(is_there, capture_output=True).returncode:
        pytest.skip(f"needs git, and commit {commit} in the history")
    subprocess.run([*git, "archive", "--output", folder / "tree.tar", commit], check=True)
    extract = [sys.executable, "-m", "tarfile", "--extract", "tree.tar", "tree"]
    subprocess.run(extract, cwd=folder, check=True)
    return Version(folder / "tree", folder)


@pytest.fixture(scope="session")
def today(tmp_path_factory):
    return Version(ROOT, tmp_path_factory.mktemp("today"))
