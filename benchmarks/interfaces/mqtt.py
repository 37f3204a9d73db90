"""From nodes through a broker into a running station, until every frame is solved."""

import contextlib
import subprocess
import time
from collections.abc import Iterator

import psutil

from basestation.simulation.local_station import LocalStation, node_line, wait_for
from basestation.support.children import start_program
from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.python import peak_megabytes
from benchmarks.tables import heading, show
from node.encoder import Encoder
from node.pictures import list_pictures, load_picture
from node.protocol.radio_tags import BARE_PORT
from node.settings import Sensing
from tests.lorawan.messages import chirpstack
from tests.wire import Peer


def processes(station: LocalStation) -> list[psutil.Process]:
    main = psutil.Process(station.process.pid)
    return [main, *main.children(recursive=True)]


@contextlib.contextmanager
def timed(station: LocalStation, title: str, count: int) -> Iterator[None]:
    def processor() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes(station))

    started, before = time.perf_counter(), processor()
    yield
    wait_for(lambda: not station.queued(), "the frames to be solved", 900)
    seconds, spent = time.perf_counter() - started, processor() - before
    peak = sum(peak_megabytes(process.pid) for process in processes(station))
    show(title, [seconds, f"{count / seconds:,.0f}", 1000 * spent / count, peak])


def send(station: LocalStation, inputs: Inputs, nodes: int, *options: object) -> None:
    states = [inputs.new_folder() for _ in range(nodes)]
    lines = [node_line(station.broker, state.name, state, "--once", *options) for state in states]
    running = [start_program(line, stderr=subprocess.DEVNULL) for line in lines]
    if any([process.wait() for process in running]):  # noqa: C419 (each must be waited for)
        raise SystemExit("a node failed")


def run(inputs: Inputs) -> None:
    heading("MQTT", ["seconds", "frames a second", "station's processor ms a frame", "its peak MB"])
    work, sensor = inputs.new_folder(), inputs.recording(1)
    settings = f'[capacitance]\nsensor = "square12"\nempty = "{sensor}/empty.csv"\n'
    (work / "station.toml").write_text(settings + f'full = "{sensor}/full.csv"\n')
    with (
        LocalStation(work / "network", "--workers", 0) as network,  # for its broker alone
        Peer(network.broker, "none") as server,
    ):
        with (work / "station.toml").open("a") as file:
            file.write(f'[[lorawan]]\nnetwork = "chirpstack"\nurl = "{network.broker}"\n')
        with LocalStation(work, "--config", work / "station.toml") as station:
            _cameras(station, inputs)
            _radios(station, server, inputs)
            for count in inputs.sizes(1, 6000, 60_000):
                readings = inputs.recording(count) / "readings.csv"
                with timed(station, f"a capacitance sensor, {count:,}", count):
                    send(station, inputs, 1, "--capacitance", readings)


def _cameras(station: LocalStation, inputs: Inputs) -> None:
    for nodes, count in inputs.sizes((1, 1), (1, 30), (1, 300), (10, 30)):
        photos = inputs.photos(count)
        with timed(station, f"{nodes} × {count} shaped frames of 222 bytes", nodes * count):
            send(station, inputs, nodes, "--camera", photos, "--bytes", 222, "--no-changes")


def _radios(station: LocalStation, server: Peer, inputs: Inputs) -> None:
    pictures = map(load_picture, list_pictures([inputs.photos(30)]))
    frames = list(map(Encoder(Sensing(bytes=222)).encode, pictures, range(30)))
    for devices in inputs.sizes(1, 10):
        wanted = station.frames() + devices * len(frames)
        with timed(station, f"{devices} × 30 ChirpStack uplinks", devices * len(frames)):
            for counter, (packet,) in enumerate(frames):
                for device in range(devices):
                    eui = f"{devices:08x}{device:08x}"
                    server.publish(*chirpstack(BARE_PORT, packet, counter, eui=eui))
            wait_for(lambda: station.frames() == wanted, "the uplinks")  # noqa: B023
