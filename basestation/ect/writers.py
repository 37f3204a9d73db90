"""The formats of tomograms. Each is written a block at a time, in memory that does not grow."""

import abc
import dataclasses
import datetime
import io
from typing import BinaryIO

import numpy as np

from basestation.ect import figures
from node.capacitance.stamps import is_date


@dataclasses.dataclass(frozen=True)
class Series:
    frames: int
    grid: int
    scale: figures.Scale
    zone: datetime.tzinfo | None = None

    def title(self, index: int, stamp: float) -> str:
        if is_date(stamp):
            moment = datetime.datetime.fromtimestamp(round(stamp, 3), self.zone)
            return f"{moment:%Y-%m-%d %H:%M:%S.%f}"[:-3].removesuffix(".000")
        return f"{stamp:.9g} s" if stamp == stamp else f"frame {index}"


class Writer(abc.ABC):
    shows_times = False

    def __init__(self, file: BinaryIO, series: Series) -> None:
        self.file, self.series = file, series

    @abc.abstractmethod
    def add(self, start: int, stamps: np.ndarray, frames: np.ndarray) -> None:
        """The frames from number `start` on."""


class Array(Writer):
    def add(self, start: int, stamps: np.ndarray, frames: np.ndarray) -> None:
        if not start:
            self.file.write(npy_header(self.series.frames, self.series.grid))
        self.file.write(frames.astype("<f4").tobytes())


class Table(Writer):
    def add(self, start: int, stamps: np.ndarray, frames: np.ndarray) -> None:
        names = (f"r{row}c{column}" for row, column in np.ndindex(frames.shape[1:]))
        header = "" if start else ",".join(names)
        table = frames.reshape(len(frames), -1)
        np.savetxt(self.file, table, "%.5g", ",", header=header, comments="")


class Sheet(Writer):
    shows_times = True
    most = 12

    def __init__(self, file: BinaryIO, series: Series) -> None:
        super().__init__(file, series)
        spread = np.linspace(0, series.frames - 1, min(series.frames, self.most))
        self._chosen = spread.round().astype(int)
        self.pictures: list[np.ndarray] = []
        self.titles: list[str] = []

    def add(self, start: int, stamps: np.ndarray, frames: np.ndarray) -> None:
        end = start + len(frames)
        for index in self._chosen[(self._chosen >= start) & (self._chosen < end)]:
            self.pictures.append(frames[index - start].copy())
            self.titles.append(self.series.title(index, float(stamps[index - start])))
        if end == self.series.frames:
            self.save()

    def save(self) -> None:
        figures.sheet(self.pictures, self.titles, self.series.scale).save(self.file, "PNG")


class Animation(Sheet):
    most = 600

    def save(self) -> None:
        panels = zip(self.pictures, self.titles, strict=True)
        pages = (figures.sheet([picture], [title], self.series.scale) for picture, title in panels)
        next(pages).save(self.file, "GIF", save_all=True, append_images=pages, duration=50, loop=0)


WRITERS: dict[str, type[Writer]] = {".npy": Array, ".csv": Table, ".png": Sheet, ".gif": Animation}


def npy_header(frames: int, grid: int) -> bytes:
    header = io.BytesIO()
    layout = {"descr": "<f4", "fortran_order": False, "shape": (frames, grid, grid)}
    np.lib.format.write_array_header_1_0(header, layout)
    return header.getvalue()
