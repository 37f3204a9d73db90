"""Real stations and nodes for tests."""

import subprocess

import numpy as np
from PIL import Image

from basestation.simulation.local_station import LocalStation, end_program, node_line, wait_for
from basestation.simulation.soak.rig import Mosquitto
from basestation.support.children import free_ports, start_program

__all__ = [
    "Mosquitto",
    "Station",
    "end_program",
    "free_ports",
    "run_node",
    "start_node",
    "start_program",
    "wait_for",
    "write_pictures",
]


class Station(LocalStation):
    def query(self, sql, *values):
        with self.store() as db:
            return [tuple(row) for row in db.execute(sql, values)]

    def count(self, rows):
        """`rows` is what follows FROM."""
        return self.query(f"SELECT count(*) FROM {rows}")[0][0]


def start_node(broker, name, state, *options, **more):
    return start_program(node_line(broker, name, state, *options), **more)


def run_node(broker, name, state, *options, status=0, **more):
    """Run a node with --once, and return its log."""
    line = list(map(str, node_line(broker, name, state, "--once", *options)))
    done = subprocess.run(line, capture_output=True, text=True, timeout=120, **more)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done.stderr


def write_pictures(folder, count, first=0):
    """Smooth pictures, each redder than the one before."""
    folder.mkdir(parents=True, exist_ok=True)
    rows, columns = np.indices((64, 64))
    for number in range(first, first + count):
        red = np.full((64, 64), 20 + number * 25 % 220)
        picture = np.stack([red, 60 + 2 * rows, 40 + columns], -1).astype(np.uint8)
        Image.fromarray(picture).save(folder / f"{number:04d}.png")
    return folder
