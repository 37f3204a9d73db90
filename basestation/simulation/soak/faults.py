"""Frames through killed processes and cut links."""

import collections
import contextlib
import itertools
import random
import time
from pathlib import Path

from basestation.simulation.local_station import LocalStation, wait_for
from basestation.simulation.soak.cable import Cable
from basestation.simulation.soak.cameras import Camera, ChangeCamera
from basestation.simulation.soak.rig import rig
from node.errors import SparsefieldError

_CAMERAS = (Camera, ChangeCamera)
_FAULTS = ("node", "station", "cut", "broker", "node", "station", "cut", "broker", "worker")


def run_faults(folder: Path, broker: str, frames: int, kills: int) -> dict[str, float]:
    """Each fault strikes while frames are in flight."""
    plan: list[str] = []
    for fault in itertools.cycle(_FAULTS):
        if len(plan) - plan.count("cut") == kills:
            break
        plan.append(fault)
    chance = random.Random(0)
    with contextlib.ExitStack() as parts:
        site = parts.enter_context(rig(folder, broker, "--workers", 1))
        station = site.station
        cable = parts.enter_context(contextlib.closing(Cable(site.port)))
        cameras = [
            parts.enter_context(contextlib.closing(camera(folder, f"cam{seed}", cable.url, seed)))
            for seed, camera in enumerate(_CAMERAS)
        ]
        for step, fault in enumerate(plan, 1):
            shown = sum(len(camera.expected) for camera in cameras)
            for camera in cameras:
                camera.show(frames * step // len(plan) // len(cameras) - len(camera.expected))
            _wait_for_more_than(station, shown)
            time.sleep(chance.uniform(0, 0.1))
            if fault == "node":
                chance.choice(cameras).kill()
            elif fault == "station":
                station.kill()
                station.start()
                station.wait_until_ready()
            elif fault == "broker":
                site.kill_broker()
            elif fault == "worker":
                site.worker().kill()
            else:
                cable.cut(0.3)
        figures = settle_and_audit(station, cameras)
    return figures | {"kills": kills, "cuts": plan.count("cut")}


def settle_and_audit(station: LocalStation, cameras: list[Camera]) -> dict[str, float]:
    """Waits for as long as the station makes progress."""
    frames = sum(len(camera.expected) for camera in cameras)

    def to_do() -> int:
        return max(0, frames - station.frames()) + station.queued()

    with contextlib.suppress(SparsefieldError):
        while left := to_do():
            wait_for(lambda: to_do() < left, "progress", 60)
    station.check_running()
    totals = collections.Counter(frames=frames)
    for camera in cameras:
        totals.update(camera.audit(station))
    return dict(totals)


def _wait_for_more_than(station: LocalStation, frames: int) -> None:
    wait_for(lambda: station.frames() > frames, "frames to flow again")
