"""Commands from a cold start."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from basestation.data_folder import open_store
from basestation.simulation.local_station import LocalStation, node_line, wait_for
from benchmarks.interfaces.inputs import Inputs
from benchmarks.tables import heading, show

# From a small parent, since a child's peak memory starts at its parent's.
_STOPWATCH = """
import json, os, subprocess, sys, time
started = time.perf_counter()
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(json.dumps([time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss]))
sys.exit(bool(status))
"""
_AVIF = """
import io, pathlib, sys
from PIL import Image, ImageOps
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    small = ImageOps.fit(Image.open(path), (64, 64), Image.Resampling.LANCZOS)
    small.save(io.BytesIO(), "AVIF", quality=35, max_threads=1)
"""
_IMPORTS = {
    "NumPy": "import numpy",
    "its libraries": "import basestation.support.runtime, PIL.Image",
    "those and SciPy": "import basestation.support.runtime, PIL.Image, scipy.linalg",
    "those and Numba": "import basestation.support.runtime, PIL.Image, tqdm, scipy.linalg, numba",
}
_SENSING = (("--bytes", 222, "its libraries"), ("--ratio", 20, "those and SciPy"))


class Cost(NamedTuple):
    seconds: float
    processor: float
    kilobytes: float


def cost(*line: object, repeats: int = 3) -> Cost:
    """Of the quickest run."""
    line = [sys.executable, "-S", "-c", _STOPWATCH, *map(str, line)]
    runs = [subprocess.run(line, capture_output=True, text=True) for _ in range(repeats)]
    if runs[0].returncode:
        raise SystemExit(runs[0].stderr)
    return min(Cost(*json.loads(done.stdout)) for done in runs)


def timed(title: str, program: str, *arguments: object, peer=None, repeats: int = 3) -> None:
    ours = cost(Path(sys.executable).with_name(program), *arguments, repeats=repeats)
    beside = ["", ""]
    if peer:
        theirs = cost(sys.executable, "-c", *peer[1:], repeats=repeats)
        beside = [f"{peer[0]}: {theirs.seconds:.2f}", ours.seconds / theirs.seconds]
    show(title, [ours.seconds, ours.processor, round(ours.kilobytes / 1000), *beside])


def importing(name: str) -> tuple[str, str]:
    return f"importing {name}", _IMPORTS[name]


def run(inputs: Inputs) -> None:
    heading("Command", ["seconds", "processor", "peak MB", "beside", "ours / theirs"])
    for program in ("sparsefield", "sparsefield-node", "sparsefield-export"):
        timed(f"`{program} --help`", program, "--help", peer=importing("NumPy"))
    _pictures(inputs)
    _tomograms(inputs)
    for count in inputs.sizes(30, 300):
        _data_folder(inputs, count)


def _pictures(inputs: Inputs) -> None:
    for count in inputs.sizes(1, 30, 300):
        for option, value, libraries in _SENSING:
            photos, out, case = inputs.photos(count), inputs.new_folder(), f"{option} {value}"
            repeats = 3 if count == 1 else 1
            line = ("sparsefield-node", "measure", photos, "--out", out, option, value)
            timed(f"`measure {case}`, {count}", *line, peer=("AVIF", _AVIF, photos))
            first = importing(libraries) if count == 1 else None
            line = ("sparsefield", "reconstruct", out, "--out", out)
            timed("`reconstruct` of those", *line, peer=first, repeats=repeats)
    for megapixels in inputs.sizes(1.2, 12):
        photo = inputs.large_photo(megapixels)
        line = ("measure", photo, "--out", inputs.new_folder())
        peer = ("AVIF", _AVIF, photo.parent)
        timed(f"`measure`, {megapixels} megapixels", "sparsefield-node", *line, peer=peer)
        line = ("preview", "--camera", photo, "--out", photo.with_name("preview.jpg"))
        timed(f"`preview`, {megapixels} megapixels", "sparsefield-node", *line)
    line = ("plan", inputs.photos(30), "--region", "EU868", "--out", inputs.new_folder())
    for frames in inputs.sizes(3, 30):
        timed(f"`plan`, {frames}", "sparsefield", *line, "--frames", frames, repeats=1)


def _tomograms(inputs: Inputs) -> None:
    for count in inputs.sizes(1, 6000, 60_000):
        folder = inputs.recording(count)
        line = ["ect", "reconstruct", folder / "readings.csv", "--sensor", "square12"]
        line += [f"--{state}={folder}/{state}.csv" for state in ("empty", "full")]
        first = importing("those and Numba") if count == 1 else None
        line += ["--out", folder / "out.npy"]
        repeats = 3 if count == 1 else 1
        timed(f"`ect reconstruct`, {count:,}", "sparsefield", *line, peer=first, repeats=repeats)


def _data_folder(inputs: Inputs, count: int) -> None:
    work = inputs.new_folder()
    with LocalStation(work) as station:
        camera = ("--camera", inputs.photos(count), "--bytes", 222, "--no-changes", "--once")
        cost(*node_line(station.broker, "bed", work / "node", *camera), repeats=1)
        wait_for(lambda: not station.queued(), "the pictures", 600)
    with open_store(empty := inputs.new_folder(), create=True):
        line = ("sparsefield", "import", work / "node", "--data", empty)
        timed(f"`import`, {count}, all lost", *line, repeats=1)
    for name, *options in (
        ("status",),
        ("dump", "--out", work / "dump"),
        ("backup", "--out", work / "backup"),
        ("import", work / "node"),
        ("rebuild",),
    ):
        line = ("sparsefield", name, "--data", station.data, *options)
        timed(f"`{name}`, {count}", *line, repeats=1)
