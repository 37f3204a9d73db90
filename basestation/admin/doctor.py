"""Checks of an installation. Each returns what it found, or raises what is wrong."""

import datetime
import functools
import importlib.util
import os
import socket
import time
from collections.abc import Callable

import numpy as np

from basestation.alerts.notices import notifier
from basestation.config import Config
from basestation.data_folder import open_store
from basestation.kinds import pictures
from basestation.pictures import Decoder
from basestation.pictures.quality import psnr
from basestation.simulation.bed import Bed
from basestation.store.database import find_damage, store_path
from basestation.store.room import check_room
from basestation.support.runtime import CUDA
from node.encoder import Encoder
from node.errors import SparsefieldError
from node.mqtt.link import BrokerSettings
from node.pictures import fit_picture
from node.settings import Sensing
from node.support.clock import SET_SINCE

_LEAST_DB = 18.0
_AGREEMENT_DB = 40.0


class _NotHereError(Exception):
    """There is nothing to check."""


def examine(config: Config, notify: bool) -> bool:
    """Prints a line for each check, and returns whether none failed."""
    picture, settings = _TestPicture(config), config.station
    checks: dict[str, Callable[[], str]] = {
        "clock": _clock,
        "store": lambda: _store(config),
        "broker": lambda: _broker(settings.broker),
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
        from basestation.support.runtime import onnxruntime

        if CUDA not in onnxruntime.get_available_providers():
            raise _NotHereError("the gpu extra is not installed")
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
