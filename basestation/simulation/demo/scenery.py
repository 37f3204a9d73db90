"""The folder of pictures that the demo's cameras look at."""

import datetime
import logging
from pathlib import Path

from basestation.simulation.bed import Bed
from node.errors import SparsefieldError
from node.pictures import list_pictures, load_picture, no_pictures

log = logging.getLogger(__name__)


class Scenery:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.folder = folder
        self.originals: list[Path] = []
        self.unreadable = 0
        self._bed = Bed()

    def grow(self, season: float, when: float) -> None:
        """Add a picture of the simulated bed, taken at a Unix time."""
        path = self._next_path(
            f"{datetime.datetime.fromtimestamp(when, datetime.UTC):%Y%m%dT%H%M%SZ}.png"
        )
        self._bed.picture(season, len(self.originals)).save(path, compress_level=1)
        self.originals.append(path)

    def show(self, pictures: Path, count: int) -> None:
        """Add the first `count` of the user's pictures that can be read."""
        if not (paths := list_pictures([pictures])):
            raise no_pictures([pictures])
        for path in paths:
            try:
                load_picture(path)
            except SparsefieldError as error:
                log.error("%s", error)
                self.unreadable += 1
                continue
            self._next_path(path.name).symlink_to(path.resolve())
            self.originals.append(path)
            if len(self.originals) == count:
                break
        if not self.originals:
            raise SparsefieldError(f"no readable pictures in {pictures}")

    def _next_path(self, name: str) -> Path:
        return self.folder / f"{len(self.originals):06d}-{name}"
