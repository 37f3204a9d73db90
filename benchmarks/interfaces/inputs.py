"""What the interfaces are timed on. All of it is simulated, and none was tuned to."""

import datetime
import functools
from pathlib import Path

import numpy as np
from PIL import Image

from basestation.simulation.bed import Bed

_START = datetime.datetime(2026, 5, 1)


class Inputs:
    def __init__(self, folder: Path, small: bool) -> None:
        self.folder, self._small = folder, small
        self.photos = functools.cache(self._photos)
        self.recording = functools.cache(self._recording)

    def sizes(self, *counts):
        return counts[:1] if self._small else counts

    def new_folder(self) -> Path:
        folder = self.folder / f"run-{len(list(self.folder.iterdir()))}"
        folder.mkdir()
        return folder

    def large_photo(self, megapixels: float) -> Path:
        """With noise, so that it is as hard to decode as a real one."""
        width = round((megapixels * 1e6 * 4 / 3) ** 0.5)
        pixels = np.asarray(Bed(11).picture(0.7, 0).resize((width, width * 3 // 4)))
        noise = np.random.default_rng(0).integers(-6, 7, (*pixels.shape[:2], 1), np.int16)
        path = self.new_folder() / "large.jpg"
        Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)).save(path, quality=93)
        return path

    def _photos(self, count: int) -> Path:
        """A growing bed, 384 pixels square, ten minutes apart."""
        folder, bed = self.new_folder(), Bed(11)
        for frame in range(count):
            name = f"{_START + datetime.timedelta(minutes=10 * frame):%Y%m%dT%H%M%SZ}.jpg"
            bed.picture(0.6 + frame / 5000, frame).save(folder / name, quality=90)
        return folder

    def _recording(self, frames: int) -> Path:
        """readings.csv, empty.csv and full.csv of the square12 sensor."""
        from benchmarks.ect_speed import write_files

        write_files(folder := self.new_folder(), frames)
        return folder
