"""Many nodes on one station, with no solver: the cost of transport and storage alone."""

import contextlib
import time
from pathlib import Path

import numpy as np
import psutil

from basestation.simulation.soak.crowd import Crowd
from basestation.simulation.soak.rig import rig
from basestation.support.children import allow_many_files
from node.encoder import Encoder
from node.protocol.envelope import PICTURE, Envelope
from node.settings import Sensing

_TRIES = 5


def run_scale(folder: Path, broker: str, nodes: int, rounds: int) -> dict[str, float]:
    """Every node sends a frame in each round. Memory is read after a tenth, and at the end."""
    allow_many_files()
    picture = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    packets = Encoder(Sensing()).encode(picture, 0)
    names = [f"node{number}" for number in range(nodes)]
    with (
        rig(folder, broker, "--workers", 0) as site,
        contextlib.closing(Crowd(site.port, names)) as crowd,
    ):
        station, relay = psutil.Process(site.station.process.pid), site.broker()
        station_cpu, broker_cpu, started = _cpu(station), _cpu(relay), time.monotonic()
        memory = []
        for sequence in range(rounds):
            _round(crowd, Envelope(PICTURE, 1, sequence, packets, time.time(), age=0.0))
            memory.append((station.memory_info().rss + relay.memory_info().rss) / 1e6)
        frames = nodes * rounds
        stored = site.station.frames()
        return {
            "nodes": nodes,
            "frames": frames,
            "lost": max(0, frames - stored),
            "stored_twice": max(0, stored - frames),
            "station_cpu_ms_a_frame": 1000 * (_cpu(station) - station_cpu) / frames,
            "broker_cpu_ms_a_frame": 1000 * (_cpu(relay) - broker_cpu) / frames,
            "wall_ms_a_frame": 1000 * (time.monotonic() - started) / frames,
            "mb_after_a_tenth": memory[max(0, rounds // 10 - 1)],
            "mb_at_the_end": memory[-1],
        }


def _round(crowd: Crowd, envelope: Envelope) -> None:
    message = envelope.to_bytes()
    waiting = list(crowd.confirmed)

    def all_confirmed() -> bool:
        while waiting and envelope.receipt in crowd.confirmed[waiting[-1]]:
            waiting.pop()
        return not waiting

    for _ in range(_TRIES):
        for name in waiting:
            crowd.send(name, message)
        if crowd.run_until(all_confirmed, quiet_seconds=10):
            return


def _cpu(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system
