"""Change frames through the commands and over MQTT, with what they take of the station's disk."""

import sys
from pathlib import Path

from basestation.simulation.local_station import LocalStation, node_line, wait_for
from benchmarks.interfaces.commands import cost
from benchmarks.interfaces.inputs import Inputs
from benchmarks.tables import heading, show
from node.support.sqlite import used_bytes

_CASES = (("256x256", 666, 30), ("256x256", 666, 300), ("640x480", 6000, 30))
_STEPS = ("measure", "reconstruct", "run", "dump", "rebuild")


def run(inputs: Inputs) -> None:
    columns = [f"`{step}`, ms" for step in _STEPS]
    heading("Change frames, for one frame", [*columns, "node's peak MB", "store, kB"])
    node, station = (Path(sys.executable).with_name(n) for n in ("sparsefield-node", "sparsefield"))
    for size, budget, count in inputs.sizes(*_CASES):
        photos, work = inputs.photos(count), inputs.new_folder()
        sensing, packets = ("--changes", "--size", size, "--bytes", budget), work / "packets"
        costs = [
            cost(node, "measure", photos, "--out", packets, *sensing, repeats=1),
            cost(station, "reconstruct", packets, "--out", packets, repeats=1),
        ]
        with LocalStation(work, "--workers", 1) as running:
            line = node_line(running.broker, "bed", work / "node", "--camera", photos, "--once")
            costs.append(sent := cost(*line, *sensing, repeats=1))
            wait_for(lambda: not running.queued(), "the pictures", 600)
        with running.store() as db:
            stored = used_bytes(db) / count / 1000
        for step in (("dump", "--out", work / "dump"), ("rebuild", "--no-keep")):
            costs.append(cost(station, *step, "--data", running.data, repeats=1))
        each = [round(1000 * step.seconds / count) for step in costs]
        title = f"{count} of {size.replace('x', '×')}, {budget:,} bytes"
        show(title, [*each, round(sent.kilobytes / 1000), round(stored)])
