"""The project as users install it, away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from tests.scenes import bed_picture

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder)
    yield folder
    shutil.rmtree(folder)


def test_the_wheel_runs_the_main_job_with_its_own_models(installed, tmp_path):
    Image.fromarray(bed_picture()).save(tmp_path / "bed.png")
    # -S leaves out the editable install, so only the wheel can supply the packages.
    path = os.pathsep.join([str(installed), sysconfig.get_path("purelib")])
    for package, *arguments in (
        ("node", "measure", "bed.png", "--out", "packets", "--ratio", "50"),
        ("basestation", "reconstruct", "packets", "--out", "pictures"),
    ):
        code = f"from {package}.cli import main; raise SystemExit(main())"
        line = [sys.executable, "-S", "-c", code, *arguments]
        subprocess.run(line, cwd=tmp_path, env={"PYTHONPATH": path}, check=True)
    assert Image.open(tmp_path / "pictures" / "000000.png").size == (64, 64)


def test_the_models_are_all_there_and_within_their_room(installed):
    packed, source = (
        {path.relative_to(root): path.stat().st_size for path in root.rglob("*.*")}
        for root in (installed / "basestation/models", ROOT / "basestation/models")
    )
    assert packed == source and sum(packed.values()) < 30_000_000
