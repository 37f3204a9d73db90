"""Node and station on aarch64: Debian's arm64 Python and the locked wheels, under qemu-user."""

import io
import os
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from basestation.simulation.bed import Bed
from basestation.simulation.local_station import node_line
from basestation.support.children import own_program, start_program
from tests.examples import ROOT, project
from tests.field import supplies
from tests.field.shell import run
from tests.processes import Station, wait_for, write_pictures

VECTORS = ["tests/node/test_protocol_vectors.py", "tests/node/changes/test_vectors.py"]
TEST_TOOLS = "pytest\npytest-timeout\n"
# The core of a Raspberry Pi 3 and Zero 2 W, which has the fewest instructions of any 64-bit Pi.
CORE = "cortex-a53"
CORE_INFO = """processor\t: {}
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd03
CPU revision\t: 4

"""


PATIENT_SERVE = """
import basestation.cli, basestation.workers.supervisor
basestation.workers.supervisor._START_SECONDS = 1500
raise SystemExit(basestation.cli.main())
"""


class SlowStation(Station):
    """Under emulation, it and its workers need longer to start."""

    def start(self):
        with self.log.open("ab") as log:
            line = [sys.executable, "-c", PATIENT_SERVE, "serve", *self.options]
            self.process = start_program(line, stdout=log, stderr=log)

    def wait_until_ready(self):
        wait_for(lambda: self.check_running() or "connected" in self.log.read_text(), "it", 1500)
        super().wait_until_ready()


@pytest.fixture
def arm_python(need, tmp_path):
    """Makes a script that passes for the interpreter, so that its children are emulated too."""
    need("qemu-aarch64-static", "apt-get", "dpkg-deb", root=False)

    def with_packages(requirements):
        system, script = supplies.arm_system(), tmp_path / "python"
        # qemu 7 would show the host's x86 cores there, on which ONNX Runtime crashes as it loads.
        (system / "proc").mkdir(exist_ok=True)
        (system / "proc/cpuinfo").write_text("".join(map(CORE_INFO.format, range(os.cpu_count()))))
        path = f"{ROOT}:{supplies.arm_packages(requirements)}:{tmp_path}"
        (metadata := tmp_path / "sparsefield-0.dist-info").mkdir()
        (metadata / "METADATA").write_text(f"Name: sparsefield\nVersion: {project()['version']}\n")
        line = ["env", f"PYTHONHOME={system}/usr", f"PYTHONPATH={path}", "qemu-aarch64-static"]
        line += ["-cpu", CORE, "-L", system, "-0", script, system / "usr/bin/python3"]
        script.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, line))} "$@"\n')
        script.chmod(0o755)
        told = run(script, "-c", "import os, sys; print(os.uname().machine, sys.executable)")
        assert told.split() == ["aarch64", str(script)]
        return script

    return with_packages


@pytest.mark.quick
def test_the_protocols_vectors_hold(arm_python):
    python = arm_python(supplies.locked() + TEST_TOOLS)
    printed = run(python, "-m", "pytest", "--noconftest", "-pno:cacheprovider", *VECTORS, cwd=ROOT)
    assert " passed" in printed and "skipped" not in printed


def test_a_node_delivers_change_frames(arm_python, tmp_path):
    python = arm_python(supplies.locked() + TEST_TOOLS)
    with Station(tmp_path, "--workers", 1) as station:
        camera = ("--camera", write_pictures(tmp_path / "in", 2), "--once")
        run(python, *node_line(station.broker, "pi", tmp_path / "state", *camera)[1:])
        wait_for(lambda: station.count("pictures") == 2, "both pictures", 600)
        newest = station.get("/api/nodes/pi/latest.png")[1]
    got, sent = Image.open(io.BytesIO(newest)), Image.open(tmp_path / "in/0001.png")
    assert np.abs(np.array(got.resize(sent.size), float) - np.array(sent)).mean() < 3


def test_the_stations_decoders_pass_doctor(arm_python):
    python = arm_python(supplies.locked("--extra", "cpu"))
    printed = run(python, *own_program("basestation", "doctor")[1:])
    print(printed)
    assert "ok      pictures" in printed


def test_each_architecture_takes_the_others_frames(arm_python, tmp_path, monkeypatch):
    native, arm = sys.executable, str(arm_python(supplies.locked("--extra", "cpu")))
    (photos := tmp_path / "photos").mkdir()
    for day in range(1, 4):
        Bed().picture(day / 4, day).save(photos / f"2026-06-0{day}_1200.png")
    ways = {"changes": (), "shaped": ("--no-changes",), "dense": ("--ratio", 20)}
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "numba"))

    def pictures(name, station_python, node_python):
        monkeypatch.setattr(sys, "executable", station_python)
        with SlowStation(folder := tmp_path / name, "--workers", 1) as station:
            monkeypatch.setattr(sys, "executable", node_python)
            for way, options in ways.items():
                camera = ("--camera", photos, "--once", *options)
                run(*node_line(station.broker, way, folder / way, *camera))
            wait_for(lambda: not station.queued(), "the pictures", 1500)
            assert station.get("/api/nodes/changes/latest.png")[0] == 200
        monkeypatch.setattr(sys, "executable", native)
        run(*own_program("basestation", "dump", "--data", station.data, "--out", folder / "out"))
        return {way: read(folder / "out" / way) for way in ways}

    on_arm, from_arm = pictures("arm station", arm, native), pictures("arm node", native, arm)
    assert on_arm["changes"].shape[:2] == (3, 256)
    for way in ways:
        error = np.sqrt(np.mean((on_arm[way] - from_arm[way]) ** 2))
        print(f"{way}: {error:.3f} grey levels RMS apart")
        assert len(on_arm[way]) == 3 and error < 1


def read(folder: Path):
    return np.array([Image.open(path) for path in sorted(folder.glob("*.png"))], float)
