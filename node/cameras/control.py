"""A camera as its station reaches it: its settings, and the originals on its card."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from node import crop
from node.cameras.close_ups import ORIGINALS, Original, as_avif, cut_out, nearest_originals
from node.cameras.framing import sensing_for
from node.cameras.originals import Keeper
from node.cameras.overrides import Overrides, table_of
from node.cameras.settings import CameraSettings
from node.encoder import Encoder
from node.errors import SparsefieldError
from node.pictures import decode_picture
from node.protocol.card import FOLDER, Setup, picture_path
from node.protocol.orders import Change, CloseUp, Survey, Task
from node.protocol.radio_tags import EPOCHS
from node.protocol.replies import PHOTOGRAPH_OVERHEAD, Photograph, Surveyed

_SURVEY_SECONDS = 10
_ANY_SIZE = (640, 480)


class CameraControl:
    """`own` is what the node's file and command line say. `sleeps` is true with `--once`."""

    def __init__(
        self, own: CameraSettings, node: str, state: Path, spool_bytes: int, sleeps: bool
    ) -> None:
        self.own, self.is_off, self.sleeps = own, not own.remote, sleeps
        self.folder = own.originals.path or state / FOLDER
        self._overrides = Overrides(own, state)
        self.aspect: float | None = None
        """Width over height of the last picture, once it is cropped."""
        self.first_layout = self.settings.layout
        setup = Setup(node, own.crop, tuple(own.regions), own.layout)
        self.keeper = Keeper(self.folder, setup, own.originals.megabytes * 1e6, spool_bytes)

    @property
    def settings(self) -> CameraSettings:
        """Those in force. They may change at any moment."""
        return self._overrides.settings

    def report(self) -> dict[str, Any]:
        told = {"in_force": table_of(self.settings), "from_station": list(self._overrides.values)}
        return told | {"aspect": self.aspect} if self.aspect else told

    def carry_out(self, task: Task, most_bytes: int) -> bytes:
        if isinstance(task, Change):
            self._overrides.change(task.values, _try_out)
            return b""
        if isinstance(task, CloseUp):
            return self._close_up(task, min(task.most_bytes, most_bytes - PHOTOGRAPH_OVERHEAD))
        return self._survey(task)

    def _close_up(self, wish: CloseUp, most_bytes: int) -> bytes:
        with self.keeper.index() as db:
            originals = nearest_originals(db, wish) if db else []
        for original, later in originals:
            if image := self._open(original):
                image, box = cut_out(image, original, wish, self.own.crop)
                frame = original.epoch % EPOCHS, original.sequence, later
                return Photograph(*frame, box, as_avif(image, most_bytes)).to_bytes()
        if not self.own.originals.megabytes:
            raise SparsefieldError("the node keeps no originals: camera.originals.megabytes is 0")
        raise SparsefieldError("the node's card holds no original near that time")

    def _survey(self, survey: Survey) -> bytes:
        """Of pictures with today's crop, which the regions are drawn on. Each keeps its rule."""
        layout, deadline = self.settings.layout, time.monotonic() + _SURVEY_SECONDS
        if missing := set(survey.names) - layout.regions.keys():
            raise SparsefieldError(f"the node has no region named {min(missing)!r}")
        with self.keeper.index() as db:
            query = f"{ORIGINALS} AND f.id < ? ORDER BY f.id DESC LIMIT ?"
            rows = db.execute(query, (survey.before or 2**62, survey.most)).fetchall() if db else []
        readings, before = {}, 0
        for original in (Original(*row) for row in rows):
            setup = Setup.from_json(original.setup)
            leaf = setup.layout.leaf if setup.layout else None
            if setup.crop == layout.crop and (image := self._open(original)):
                image = crop.cropped(image, layout.crop)
                readings[original.epoch % EPOCHS, original.sequence] = [
                    crop.measure(image, layout.regions[name], leaf) for name in survey.names
                ]
            before = original.place
            if time.monotonic() > deadline:
                break
        else:
            before *= len(rows) == survey.most
        return Surveyed(before, readings).to_bytes()

    def _open(self, original: Original) -> Image.Image | None:
        """None if it has been thinned out meanwhile, taken off the card, or damaged."""
        try:
            return decode_picture(picture_path(self.folder, original.name).read_bytes(), "")
        except (OSError, SparsefieldError):
            return None


def _try_out(settings: CameraSettings) -> None:
    """Raises if a picture could not be measured with these."""
    sensing = sensing_for(settings, _ANY_SIZE)
    Encoder(sensing).encode(np.full((*sensing.size[::-1], 3), 128, np.uint8))
