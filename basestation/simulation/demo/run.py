"""The demo from start to end."""

import contextlib
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from basestation.simulation.demo.comparison import SIZE, write_comparison
from basestation.simulation.demo.scenery import Scenery
from basestation.simulation.demo.soil import append_reading, prepare_demo, report_demo
from basestation.simulation.local_station import LocalStation, end_program, node_line, wait_for
from basestation.store.overview import overview
from basestation.support.children import own_program, start_program
from node.errors import SparsefieldError
from node.support.clock import DAY

Nodes = Mapping[str, Sequence[object]]
"""Each node's options."""

CAMERAS = {
    "dense": ("--ratio", 20),
    "shaped": ("--bytes", 222, "--no-changes"),
    "changes": ("--bytes", 222, "--size", "{}x{}".format(*SIZE)),
}
SOIL = "soil"
DEFAULT_FRAMES = 72

_LIVE_SECONDS = 5
_LIVE_FRAMES = 2000
_SEASON_SECONDS = 24 * DAY
_GROWN = 0.8
_LABELS = """
[nodes.dense.labels]
plot = 1
[nodes.changes.labels]
plot = 1
[nodes.shaped.labels]
plot = 1
"""
_REGIONS = """
[camera.regions]
plant-1 = [0, 0, 0.5, 0.5]
plant-4 = [0.5, 0.5, 0.5, 0.5]
"""


def run_demo(out: Path, frames: int | None, pictures: Path | None, stop: threading.Event) -> None:
    """Without `frames`, the station goes on serving until `stop` is set."""
    count = frames or DEFAULT_FRAMES
    with tempfile.TemporaryDirectory(prefix="sparsefield-demo-") as name:
        work = Path(name)
        scenery = Scenery(work / "camera")
        step = _SEASON_SECONDS / max(count, DEFAULT_FRAMES)
        times = [time.time() - _LIVE_SECONDS - back * step for back in reversed(range(count))]
        (work / "camera.toml").write_text("" if pictures else _REGIONS, encoding="utf-8")
        if pictures:
            scenery.show(pictures, count)
        else:
            for when in times:
                scenery.grow(_GROWN * (1 - (times[-1] - when) / _SEASON_SECONDS), when)
        out.mkdir(parents=True, exist_ok=True)
        camera = ("--config", work / "camera.toml", "--camera", scenery.folder, "--originals-mb", 0)
        cameras = {node: (*camera, *CAMERAS[node]) for node in CAMERAS}
        soil, settings = prepare_demo(work / SOIL, SOIL, times)
        (work / "station.toml").write_text(settings + _LABELS, encoding="utf-8")
        with LocalStation(work / "station", "--config", work / "station.toml") as station:
            _say(f"The station's page is at {station.url} and its broker at {station.broker}")
            _say(f"Sending {len(scenery.originals)} pictures from each of {len(CAMERAS)} cameras")
            if not _send_all(station, {**cameras, SOIL: soil}, work, stop):
                raise KeyboardInterrupt
            _report(station, scenery, out)
            if frames is None:
                _say(f"Still serving at {station.url}  Press Ctrl-C to stop.")
                live = {node: (*cameras[node], "--every", 0) for node in cameras} | {SOIL: soil}
                _keep_live(station, live, None if pictures else scenery, work, stop)
    if scenery.unreadable:
        raise SparsefieldError(f"{scenery.unreadable} pictures in {pictures} could not be read")


def _start_nodes(
    running: contextlib.ExitStack,
    station: LocalStation,
    nodes: Nodes,
    work: Path,
    *more: object,
) -> dict[str, subprocess.Popen[bytes]]:
    processes = {}
    for node, options in nodes.items():
        log = running.enter_context((work / f"{node}.log").open("ab"))
        line = node_line(station.broker, node, work / f"{node}-state", *options, *more)
        processes[node] = start_program(line, stderr=log, start_new_session=True)
        running.callback(end_program, processes[node])
    return processes


def _send_all(station: LocalStation, nodes: Nodes, work: Path, stop: threading.Event) -> bool:
    """Returns whether every frame was sent and solved before `stop` was set."""

    def is_done() -> bool:
        station.check_running()
        for node, process in processes.items():
            if process.poll():
                raise SparsefieldError(f"node {node}: {(work / f'{node}.log').read_text()}")
        sent = all(process.returncode == 0 for process in processes.values())
        with station.store() as db:
            if stuck := next((each for each in overview(db) if each.problem), None):
                raise SparsefieldError(
                    f"the station cannot solve the frames of {stuck.name}: {stuck.problem}"
                )
        return stop.is_set() or (sent and not station.queued())

    with contextlib.ExitStack() as running:
        processes = _start_nodes(running, station, nodes, work, "--once")
        wait_for(is_done, "the frames to be solved", seconds=DAY)
    return not stop.is_set()


def _report(station: LocalStation, scenery: Scenery, out: Path) -> None:
    with station.store() as db:
        scores = write_comparison(db, out / "comparison", scenery.originals, list(CAMERAS))
    dump = own_program("basestation", "dump", "--data", station.data, "--out", out)
    if start_program(dump, stdout=subprocess.DEVNULL).wait():
        raise SparsefieldError(f"the results could not be written to {out}")
    for node, (size, quality) in scores.items():
        options = " ".join(map(str, CAMERAS[node]))
        _say(f"  {node} ({options}): {size:.0f} bytes a picture, PSNR {quality:.1f} dB")
    _say("  Each is scored against the original at {}x{}.".format(*SIZE))
    _say(f"  {SOIL} (--capacitance): {report_demo(out / SOIL)}")
    _say(f"Each original is beside its reconstructions in {out.resolve() / 'comparison'}")


def _keep_live(
    station: LocalStation,
    nodes: Nodes,
    scenery: Scenery | None,
    work: Path,
    stop: threading.Event,
) -> None:
    with contextlib.ExitStack() as running:
        _start_nodes(running, station, nodes, work)
        for frame in range(_LIVE_FRAMES):
            if stop.wait(_LIVE_SECONDS):
                return
            append_reading(work / SOIL, time.time())
            if scenery:
                scenery.grow(_GROWN + 0.2 * frame / _LIVE_FRAMES, time.time())
        stop.wait()


def _say(line: str) -> None:
    print(line, flush=True)
