"""Real nodes fed with small pictures, and a check of what the station holds of them."""

import collections
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

from basestation.kinds.pictures.table import in_capture_order
from basestation.simulation.local_station import LocalStation, end_program, node_line
from basestation.store.frames import read_frames
from basestation.store.nodes import find_node
from basestation.support.children import start_program
from node.encoder import Encoder
from node.packets.trailer import CropReport
from node.protocol.envelope import PICTURE
from node.settings import Sensing

SENSING = Sensing(ratio=200, size=(32, 32))
_PICTURES_KEPT = 500


def small_picture(random: np.random.Generator) -> np.ndarray:
    return random.integers(0, 256, (4, 4, 3), np.uint8).repeat(8, 0).repeat(8, 1)


class Camera:
    def __init__(self, folder: Path, name: str, broker: str, seed: int) -> None:
        self.name = name
        self.expected: list[list[bytes]] = []
        self._pictures = folder / f"{name}-pictures"
        self._pictures.mkdir(parents=True)
        self._random = np.random.default_rng(seed)
        self._encoder = Encoder(SENSING)
        options = ("--camera", self._pictures, "--every", 0.02, "--ratio", SENSING.ratio)
        self._line = node_line(broker, name, folder / f"{name}-state", *options, "--size", "32x32")
        self._start()

    def show(self, count: int) -> None:
        for frame in range(len(self.expected), len(self.expected) + count):
            picture = small_picture(self._random)
            image = Image.fromarray(picture)
            image.save(self._pictures / f"{frame:08d}.bmp")
            (self._pictures / f"{frame - _PICTURES_KEPT:08d}.bmp").unlink(missing_ok=True)
            self.expected.append(
                self._encoder.encode(picture, frame, CropReport.of(image, {}, SENSING.size))
            )

    def kill(self) -> None:
        """And start it again."""
        self._process.kill()
        self._process.wait()
        self._start()

    def close(self) -> None:
        end_program(self._process)

    def audit(self, station: LocalStation) -> collections.Counter[str]:
        """Compares the packets in the store with those that the pictures should have given."""
        with station.store() as db:
            id_ = find_node(db, self.name) or 0
            frames = list(read_frames(db, id_, PICTURE))
            solved = {row["id"] for row in in_capture_order(db, id_) if not row["preview"]}
        stored = collections.Counter(tuple(frame.packets) for frame in frames)
        wanted = collections.Counter(map(tuple, self.expected))
        return collections.Counter(
            lost=(wanted - stored).total(),
            stored_twice=(stored - wanted).total(),
            unsolved=sum(frame.id not in solved for frame in frames),
        )

    def _start(self) -> None:
        self._process = start_program(self._line, stderr=subprocess.DEVNULL)
