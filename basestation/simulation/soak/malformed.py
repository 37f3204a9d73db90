"""Malformed packets among the good frames of a real node."""

import contextlib
import itertools
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from basestation.simulation.local_station import wait_for
from basestation.simulation.soak.cameras import SENSING, ChangeCamera, small_picture
from basestation.simulation.soak.crowd import Crowd
from basestation.simulation.soak.faults import settle_and_audit
from basestation.simulation.soak.rig import rig
from node.encoder import Encoder
from node.errors import PacketError
from node.packet import parse
from node.packets.header import seal
from node.protocol.envelope import PICTURE, Envelope
from node.settings import Sensing

_BURST = 500
_GOOD_FRAMES_A_BURST = 2
_REJECTED = 'sparsefield_messages_total{outcome="rejected"}'


def run_malformed(folder: Path, broker: str, count: int) -> dict[str, float]:
    """A tenth of them come under the good node's own name."""
    messages = _malformed(random.Random(0))
    names = itertools.cycle(["good", *(f"bad{number}" for number in range(9))])
    with (
        rig(folder, broker, "--workers", 1) as site,
        contextlib.closing(ChangeCamera(folder, "good", site.station.broker, 0)) as camera,
        contextlib.closing(Crowd(site.port, ["sender"])) as crowd,
    ):
        station, sent = site.station, 0
        while sent < count:
            camera.show(_GOOD_FRAMES_A_BURST)
            for _ in range(min(_BURST, count - sent)):
                crowd.send("sender", next(messages), as_node=next(names))
                sent += 1
            wait_for(lambda: station.metric(_REJECTED) >= sent, "packets to be set aside")  # noqa: B023
        figures = settle_and_audit(station, [camera])
        restarts = 'sparsefield_restarts_total{{process="{}"}}'
        crashes = sum(station.metric(restarts.format(name)) for name in ("worker", "broker"))
        crashes += station.log.read_text().count("Traceback")
        return figures | {"set_aside": station.metric(_REJECTED), "crashes": crashes}


def _malformed(chance: random.Random) -> Iterator[bytes]:
    """In turn: a damaged envelope, a damaged packet, and nonsense under a good check byte."""
    picture = small_picture(np.random.default_rng(1))
    kinds = (SENSING, *(Sensing(None, 51, SENSING.size, changes=each) for each in (False, True)))
    packets = [Encoder(sensing).encode(picture, 0)[0] for sensing in kinds]
    for sequence in itertools.count():
        packet = chance.choice(packets)
        yield _damage(Envelope(PICTURE, 1, sequence, [packet]).to_bytes(), chance)
        body = np.frombuffer(_damage(packet[:-1], chance), np.uint8)
        for bad in (_damage(packet, chance), seal(np.unpackbits(body))):
            # Damage can leave a packet that is well formed, and those are not counted.
            try:
                parse(bad)
            except PacketError:
                yield Envelope(PICTURE, 1, sequence, [bad]).to_bytes()


def _damage(data: bytes, chance: random.Random) -> bytes:
    at = chance.randrange(len(data))
    flipped = bytes([data[at] ^ chance.randrange(1, 256)])
    return chance.choice(
        [
            data[:at],
            data[:at] + flipped + data[at + 1 :],
            data + chance.randbytes(chance.randrange(1, 300)),
            data[:1] + chance.randbytes(chance.randrange(300)),
        ]
    )
