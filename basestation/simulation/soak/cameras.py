"""Real nodes fed with small pictures, and a check of what the station holds of them."""

import collections
import subprocess
from collections.abc import Hashable, Iterable
from pathlib import Path
from sqlite3 import Connection

import numpy as np
from PIL import Image

from basestation.kinds.pictures.table import file_of, in_capture_order
from basestation.pictures.quality import psnr
from basestation.simulation.local_station import LocalStation, end_program, node_line
from basestation.store.frames import Frame, read_frames
from basestation.store.nodes import find_node
from basestation.support.children import start_program
from basestation.support.picture_files import pixels_of
from node.changes import is_change_packet, summarise
from node.encoder import Encoder
from node.packets.trailer import CropReport
from node.protocol.envelope import PICTURE
from node.settings import Sensing

SENSING = Sensing(ratio=200, size=(32, 32))
_PICTURES_KEPT = 500
_SLACK_DB = 1.5  # under the node's own figure, for a refiner that knows plants and not patches

Figures = collections.Counter[str]


def small_picture(random: np.random.Generator) -> np.ndarray:
    return random.integers(0, 256, (4, 4, 3), np.uint8).repeat(8, 0).repeat(8, 1)


class Camera:
    """It sends dense frames, whose every packet is known beforehand."""

    options: tuple[object, ...] = ("--ratio", SENSING.ratio)

    def __init__(self, folder: Path, name: str, broker: str, seed: int) -> None:
        self.name = name
        self.expected: list[np.ndarray] = []
        self._pictures = folder / f"{name}-pictures"
        self._pictures.mkdir(parents=True)
        self._random = np.random.default_rng(seed)
        options = ("--camera", self._pictures, "--every", 0.02, *self.options)
        self._line = node_line(broker, name, folder / f"{name}-state", *options, "--size", "32x32")
        self._start()

    def show(self, count: int) -> None:
        for frame in range(len(self.expected), len(self.expected) + count):
            self.expected.append(self._next_picture())
            Image.fromarray(self.expected[-1]).save(self._pictures / f"{frame:08d}.bmp")
            (self._pictures / f"{frame - _PICTURES_KEPT:08d}.bmp").unlink(missing_ok=True)

    def kill(self) -> None:
        """And start it again."""
        self._process.kill()
        self._process.wait()
        self._start()

    def close(self) -> None:
        end_program(self._process)

    def audit(self, station: LocalStation) -> Figures:
        """Compares the store with what the pictures should have given."""
        with station.store() as db:
            id_ = find_node(db, self.name) or 0
            frames = list(read_frames(db, id_, PICTURE))
            solved = {row["id"] for row in in_capture_order(db, id_) if not row["preview"]}
            figures = self._compare(db, id_, frames)
        figures["unsolved"] = sum(frame.id not in solved for frame in frames)
        return figures

    def _next_picture(self) -> np.ndarray:
        return small_picture(self._random)

    def _compare(self, db: Connection, node_id: int, frames: list[Frame]) -> Figures:
        encoder = Encoder(SENSING)
        wanted = (
            encoder.encode(
                picture, frame, CropReport.of(Image.fromarray(picture), {}, SENSING.size)
            )
            for frame, picture in enumerate(self.expected)
        )
        return _lost_or_twice(map(tuple, wanted), (tuple(frame.packets) for frame in frames))

    def _start(self) -> None:
        self._process = start_program(self._line, stderr=subprocess.DEVNULL)


class ChangeCamera(Camera):
    """Its packets depend on what was confirmed when, so its pictures are compared instead."""

    options = ("--bytes", 100)

    def _next_picture(self) -> np.ndarray:
        """The one before, with one patch in a new colour."""
        picture = self.expected[-1].copy() if self.expected else small_picture(self._random)
        top, left = 8 * self._random.integers(0, 4, 2)
        picture[top : top + 8, left : left + 8] = self._random.integers(0, 256, 3)
        return picture

    def _compare(self, db: Connection, node_id: int, frames: list[Frame]) -> Figures:
        figures = _lost_or_twice(range(len(self.expected)), (frame.sequence for frame in frames))
        figures.update(wrong=0, change_frames=0)
        for frame in frames:
            file = file_of(db, node_id, frame.picture)
            if file and is_change_packet(frame.packets[0]):
                promised = summarise(frame.packets).psnr - _SLACK_DB
                figures["wrong"] += psnr(self.expected[frame.sequence], pixels_of(file)) < promised
                figures["change_frames"] += 1
        return figures


def _lost_or_twice(wanted: Iterable[Hashable], stored: Iterable[Hashable]) -> Figures:
    surplus = collections.Counter(stored)
    surplus.subtract(wanted)
    return collections.Counter(lost=(-surplus).total(), stored_twice=(+surplus).total())
