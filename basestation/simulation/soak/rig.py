"""A station with its broker, embedded or mosquitto."""

import contextlib
import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

import psutil

from basestation.simulation.local_station import LocalStation, end_program, wait_for
from basestation.support.children import free_ports, start_program
from node.errors import SparsefieldError


def find_mosquitto() -> str | None:
    return shutil.which("mosquitto", path=f"{os.environ.get('PATH', '')}:/usr/sbin")


class Mosquitto:
    """With no `configuration` it listens on loopback only and keeps nothing on disk."""

    def __init__(self, port: int, configuration: Path | None = None) -> None:
        program = find_mosquitto()
        if program is None:
            raise SparsefieldError("mosquitto is not installed")
        self.port, self.url = port, f"mqtt://127.0.0.1:{port}"
        self._line = [program, *(("-c", configuration) if configuration else ("-p", port))]
        self.start()

    def start(self) -> None:
        def listens() -> bool:
            if self.process.poll() is not None:
                raise SparsefieldError("mosquitto ended as it started")
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        self.process = start_program(self._line, stderr=subprocess.DEVNULL)
        wait_for(listens, "mosquitto to listen")

    def close(self) -> None:
        end_program(self.process)


class Rig:
    def __init__(self, station: LocalStation, mosquitto: Mosquitto | None) -> None:
        self.station = station
        self.port = mosquitto.port if mosquitto else station.mqtt_port
        self._mosquitto = mosquitto

    def broker(self) -> psutil.Process:
        if self._mosquitto:
            return psutil.Process(self._mosquitto.process.pid)
        return wait_for(lambda: self._child(listening=True), "the embedded broker")

    def worker(self) -> psutil.Process:
        return wait_for(lambda: self._child(listening=False), "a worker")

    def kill_broker(self) -> None:
        """The station restarts its own."""
        self.broker().kill()
        if self._mosquitto:
            self._mosquitto.process.wait()
            self._mosquitto.start()

    def _child(self, listening: bool) -> psutil.Process | None:
        for child in psutil.Process(self.station.process.pid).children():
            with contextlib.suppress(psutil.Error):
                ports = [each.laddr.port for each in child.net_connections("tcp")]
                if "spawn_main" in " ".join(child.cmdline()) and (self.port in ports) == listening:
                    return child
        return None


@contextlib.contextmanager
def rig(folder: Path, broker: str, *options: object) -> Iterator[Rig]:
    with contextlib.ExitStack() as parts:
        mosquitto = None
        if broker == "mosquitto":
            mosquitto = parts.enter_context(contextlib.closing(Mosquitto(free_ports(1)[0])))
        url = mosquitto.url if mosquitto else None
        yield Rig(parts.enter_context(LocalStation(folder, *options, broker=url)), mosquitto)
