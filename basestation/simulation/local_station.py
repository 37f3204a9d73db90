"""A station as a real process on spare loopback ports, for the demo, the soak and tests."""

import contextlib
import http.client
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from sqlite3 import Connection
from typing import Self, TypeVar

from basestation.data_folder import open_store
from basestation.store.frames import frame_count
from basestation.store.queue import queued_count
from basestation.support.children import free_ports, own_program, start_program
from node.errors import SparsefieldError

T = TypeVar("T")


def wait_for(condition: Callable[[], T | None], what: str, seconds: float = 120) -> T:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise SparsefieldError(f"waited {seconds:g} s in vain for {what}")
        time.sleep(0.1)
    return value


def end_program(process: subprocess.Popen[bytes]) -> int:
    """Ask it to stop, and kill it if it will not. Returns its exit status."""
    process.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(30)
    process.kill()
    return process.wait()


class LocalStation:
    """`folder` gets its data and its log. It runs within a `with`."""

    def __init__(self, folder: Path, *options: object, broker: str | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.data, self.log = folder / "data", folder / "station.log"
        self.http_port, self.mqtt_port = free_ports(2)
        self.url = f"http://127.0.0.1:{self.http_port}/"
        self.headers: dict[str, str] = {}
        self.broker = broker or f"mqtt://127.0.0.1:{self.mqtt_port}"
        where = ("--broker", broker) if broker else ("--mqtt-port", self.mqtt_port)
        self.options = ["--data", self.data, "--http-port", self.http_port, *where, *options]

    def __enter__(self) -> Self:
        self.start()
        try:
            self.wait_until_ready()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        with self.log.open("ab") as log:
            line = own_program("basestation", "serve", *self.options)
            self.process = start_program(line, stdout=log, stderr=log, start_new_session=True)

    def wait_until_ready(self) -> None:
        def is_ready() -> bool:
            self.check_running()
            with contextlib.suppress(OSError):
                return self.get("/healthz")[0] == 200
            return False

        wait_for(is_ready, "the station to start")

    def check_running(self) -> None:
        if self.process.poll() is not None:
            raise SparsefieldError(f"the station has ended:\n{self.log.read_text()[-2000:]}")

    def stop(self) -> int:
        return end_program(self.process)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def get(self, path: str, headers: dict[str, str] | None = None) -> tuple[int, bytes]:
        connection = http.client.HTTPConnection("127.0.0.1", self.http_port, timeout=60)
        with contextlib.closing(connection):
            connection.request("GET", path, headers=self.headers if headers is None else headers)
            response = connection.getresponse()
            return response.status, response.read()

    def metric(self, name: str) -> float:
        """`name` as /metrics writes it, with its labels. One not yet there is zero."""
        lines = self.get("/metrics")[1].decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"{name} "))

    def store(self) -> contextlib.AbstractContextManager[Connection]:
        return open_store(self.data)

    def frames(self) -> int:
        with self.store() as db:
            return frame_count(db)

    def queued(self) -> int:
        """How many frames are still to be solved."""
        with self.store() as db:
            return queued_count(db)


def node_line(broker: str, name: str, state: Path, *options: object) -> list[object]:
    return own_program("node", "run", "--broker", broker, "--id", name, "--state", state, *options)
