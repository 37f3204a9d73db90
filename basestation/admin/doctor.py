"""Checks of an installation. Each returns what it found, or raises what is wrong."""

import datetime
import functools
import importlib.util
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from basestation.alerts.notices import notifier
from basestation.broker import embedded
from basestation.config import Config
from basestation.data_folder import open_store
from basestation.kinds import pictures
from basestation.pictures import Decoder
from basestation.pictures.quality import psnr
from basestation.simulation.bed import Bed
from basestation.store.database import find_damage, store_path
from basestation.store.room import check_room
from basestation.support import cuda_driver, runtime
from node.encoder import Encoder
from node.errors import SparsefieldError
from node.mqtt.link import BrokerSettings
from node.pictures import fit_picture
from node.settings import Sensing
from node.support.clock import SET_SINCE
from node.support.service import FolderInUseError, hold_folder

_LEAST_DB = 18.0
_AGREEMENT_DB = 40.0


class _NotHereError(Exception):
    """There is nothing to check."""


def examine(config: Config, notify: bool, ports: bool) -> bool:
    """Prints a line for each check, and returns whether none failed.

    `ports` is whether the settings are known to hold the ports that the station will use.
    """
    picture, settings = _TestPicture(config), config.station
    home = settings.home_assistant and settings.home_assistant.broker
    checks: dict[str, Callable[[], str]] = {
        "clock": _clock,
        "store": lambda: _store(config),
        **({"ports": lambda: _ports(config)} if ports else {}),
        "broker": lambda: _broker(settings.broker),
        **({"Home Assistant's broker": functools.partial(_broker, home)} if home else {}),
        **{
            f"network server {place}": functools.partial(_broker, network)
            for place, network in enumerate(settings.lorawan, 1)
        },
        **{
            f"notification address {place}": functools.partial(_address, address, place, notify)
            for place, address in enumerate(settings.alerts.notify, 1)
        },
        "pictures": picture.on_cpu,
        "CUDA": picture.on_cuda,
        "TensorFlow": picture.on_tensorflow,
    }
    well = True
    for name, check in checks.items():
        try:
            verdict, finding = "ok", check()
        except _NotHereError as reason:
            verdict, finding = "skipped", str(reason)
        except (SparsefieldError, OSError, ImportError) as error:
            verdict, finding, well = "FAILED", str(error), False
        print(f"{verdict:8}{name}: {finding}", flush=True)
    return well


def _clock() -> str:
    now = f"{datetime.datetime.now(datetime.UTC):%Y-%m-%d %H:%M} UTC"
    if time.time() < SET_SINCE:
        raise SparsefieldError(f"it reads {now}. Set it: frames are dated by it")
    return now


def _store(config: Config) -> str:
    data = config.station.data
    if data is None or not store_path(data).exists():
        raise _NotHereError(f"{data} has no store yet" if data else "give --data or --config")
    if not os.access(data, os.W_OK):
        raise SparsefieldError(f"this user cannot write to {data}")
    check_room(data)
    with open_store(data) as db:
        damage = find_damage(db)
    if damage:
        raise SparsefieldError(f"{store_path(data)} is damaged: {damage}")
    return f"{store_path(data)} is sound"


def _ports(config: Config) -> str:
    settings = config.station
    if settings.data is None:
        raise _NotHereError("give --data, to tell whether the station is running")
    if _is_running(settings.data):
        raise _NotHereError("the station is running")
    wanted = {"http.port": (settings.http.host, settings.http.port)}
    if settings.broker.url is None:
        wanted["mqtt_port"] = embedded.HOST, settings.mqtt_port
    for key, (host, port) in wanted.items():
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            raise SparsefieldError(
                f"the station cannot listen on {host}:{port}: {error.strerror}. Set another {key}"
            ) from None
    return "nothing else has taken them"


def _is_running(data: Path) -> bool:
    try:
        if store_path(data).exists():
            with hold_folder(data, "station"):
                pass
    except FolderInUseError:
        return True
    return False


def _unit_is_active() -> bool:
    line = ["systemctl", "is-active", "--quiet", "sparsefield"]
    return bool(shutil.which(line[0])) and not subprocess.run(line, capture_output=True).returncode


def _broker(broker: BrokerSettings) -> str:
    """It does not log in, which would displace the running station."""
    if broker.url is None:
        raise _NotHereError("the embedded broker is used")
    host, port, tls = broker.address()
    try:
        with socket.create_connection((host, port), timeout=10) as connection:
            if tls:
                broker.tls_context().wrap_socket(connection, server_hostname=host).close()
    except OSError as error:
        raise SparsefieldError(f"{broker.url}: {error}") from None
    return f"{broker.url} answers" + (", and its certificate is good" if tls else "")


def _address(address: str, place: int, notify: bool) -> str:
    service = notifier(address, place)
    if notify and not service.notify("Alerts will come this way.", "sparsefield: a test"):
        raise SparsefieldError("it did not take a test notice")
    return "it took a test notice" if notify else "it is well formed; --notify sends it a test"


class _TestPicture:
    """One picture, measured with each Φ and decoded by each back end."""

    def __init__(self, config: Config) -> None:
        self._model = config.settings_for("", pictures.KIND).model
        self._original = fit_picture(Bed().picture(0.5, 0), (64, 64))
        kinds = (Sensing(ratio=10), Sensing(stills=True))
        self._frames = [Encoder(sensing).encode(self._original, 0) for sensing in kinds]

    @functools.cached_property
    def _reference(self) -> list[np.ndarray]:
        return self._decode(Decoder(self._model, device="cpu"))

    def on_cpu(self) -> str:
        dense, shaped = (psnr(self._original, picture) for picture in self._reference)
        finding = f"a test picture decodes at {dense:.1f} dB (dense) and {shaped:.1f} dB (shaped)"
        if min(dense, shaped) < _LEAST_DB:
            raise SparsefieldError(f"{finding}: the model is damaged or unsuited")
        return finding

    def on_cuda(self) -> str:
        if not runtime.has_gpu_extra():
            raise _NotHereError("the gpu extra is not installed")
        # Asking the driver loads this module, which a sandboxed station cannot do for itself.
        was_loaded = cuda_driver.UVM_DEVICE.exists()
        if obstacle := runtime.cuda_obstacle():
            raise SparsefieldError(obstacle)
        if not was_loaded and cuda_driver.UVM_DEVICE.exists() and _unit_is_active():
            raise SparsefieldError(
                f"{cuda_driver.UVM_DEVICE} was missing until now, so the running station has no"
                " GPU. Restart it. So that it finds the GPU after a reboot, install"
                " nvidia-modprobe and the present deploy/sparsefield.service"
            )
        return self._compare(Decoder(self._model, device="cuda"))

    def on_tensorflow(self) -> str:
        if importlib.util.find_spec("tensorflow") is None:
            raise _NotHereError("the tf extra is not installed")
        return self._compare(Decoder(self._model, backend="tf"))

    def _decode(self, decoder: Decoder) -> list[np.ndarray]:
        return [decoder.decode(packets).picture for packets in self._frames]

    def _compare(self, decoder: Decoder) -> str:
        ours, theirs = np.stack(self._reference), np.stack(self._decode(decoder))
        difference = np.abs(ours.astype(int) - theirs).max()
        finding = f"its pictures differ from the CPU's by at most {difference} in 255"
        if difference and psnr(ours, theirs) < _AGREEMENT_DB:
            raise SparsefieldError(finding)
        return finding
