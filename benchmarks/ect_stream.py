"""Readings through a real node, broker, store and worker. Linux only.

Run: python -m benchmarks.ect_stream [FRAMES_A_SECOND] [SECONDS]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from basestation.data_folder import open_store
from basestation.kinds.capacitance.results import SUMMARY
from basestation.simulation.local_station import LocalStation, node_line, wait_for
from basestation.support.children import start_program
from benchmarks.ect_speed import write_files
from node.support.sqlite import used_bytes

SETTINGS = '[capacitance]\nsensor = "square12"\nempty = "empty.csv"\nfull = "full.csv"\n'


def usage(*roots):
    """Processor seconds and resident megabytes of these processes and all their children."""
    seconds, megabytes, waiting = 0.0, 0.0, list(roots)
    while waiting:
        folder = Path(f"/proc/{waiting.pop()}")
        fields = (folder / "stat").read_text().rsplit(")", 1)[1].split()
        seconds += (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        megabytes += int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        waiting += [p for file in folder.glob("task/*/children") for p in file.read_text().split()]
    return seconds, megabytes


def main(rate=5000, seconds=60):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder, rate // 10)
        tenth = (folder / "readings.csv").read_bytes().split(b"\n", 1)[1]
        (folder / "station.toml").write_text(SETTINGS)
        with LocalStation(folder, "--config", folder / "station.toml") as station:
            options = ("--capacitance", "-", "--once")
            line = node_line(station.broker, "pipe", folder / "state", *options)
            with start_program(line, stdin=subprocess.PIPE) as node:
                measure(station, node, tenth, rate // 10, seconds)


def measure(station, node, tenth, rows, seconds):
    def solved():
        with station.store() as db:
            query = "SELECT total(length(summary)) FROM capacitance_batches"
            return db.execute(query).fetchone()[0] / SUMMARY.itemsize

    def send(tenths):
        started = time.monotonic()
        for count in range(tenths):
            time.sleep(max(0, started + count / 10 - time.monotonic()))
            node.stdin.write(tenth)
            node.stdin.flush()

    send(20)
    wait_for(lambda: solved() == 20 * rows, "the workers to start")
    started, before = time.monotonic(), usage(station.process.pid, node.pid)[0]
    for part in range(1, 5):
        send(seconds * 10 // 4)
        sent = rows * (20 + part * (seconds * 10 // 4))
        megabytes = usage(station.process.pid, node.pid)[1]
        behind = sent - solved()
        print(f"{time.monotonic() - started:.0f} s: {behind:.0f} behind, {megabytes:.0f} MB")
    wait_for(lambda: solved() == sent, "the last readings")
    frames, elapsed = sent - 20 * rows, time.monotonic() - started
    spent = usage(station.process.pid, node.pid)[0] - before
    with open_store(station.data) as db:
        disk = used_bytes(db)
    print(f"{frames} frames solved in {elapsed:.1f} s: {frames / elapsed:.0f} a second")
    print(f"{1e6 * spent / frames:.0f} µs of processor and {disk / sent:.0f} bytes of disk a frame")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
