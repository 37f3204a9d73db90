"""Scoring a model on held-out pictures, through the packets and the decoder that users get."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from basestation.pictures import Decoder
from basestation.pictures.link import over_link
from basestation.pictures.quality import psnr
from basestation.support.sampling import evenly
from export.pictures.collection import Collection, is_time_lapse
from node import changes
from node.pictures import fit_picture
from node.sensing.dense import TILE, cut_tiles
from node.settings import Sensing

RATIOS = (20, 100)
BUDGETS = (51, 222)  # bytes for each tile's worth of pixels
WORTH_HAVING = 0.05  # dB

_TILES = 60  # scored in each case
_ENGECS_TILES = 4  # each takes seconds
_CAMERAS = 3
_LEAD_IN = 20  # frames that fill the memory before any is scored
_CHANGES = 12  # change frames that are scored
_CHANGE_LEAD_IN = 4
_CHANGE_SIDE = 256
_CHANGE_BYTES = 666  # at that side


class Run(NamedTuple):
    """A camera's successive pictures, of which the last `scored` count."""

    pictures: list[Any]
    scored: int


class ChangeFrame(NamedTuple):
    original: np.ndarray
    packets: list[bytes]
    number: int
    references: dict[int, changes.Reference]

    def psnr(self, decoder: Decoder) -> float:
        result = decoder.decode_change(self.packets, self.number, self.references)
        return psnr(self.original, result.picture)


@dataclasses.dataclass(frozen=True)
class Scores:
    """Mean PSNR in dB, by case. `remembered` is empty unless there is a time-lapse."""

    engecs: dict[str, float]
    dense: dict[str, float]
    stills: dict[str, float]
    remembered: dict[str, float]
    changes: dict[str, float]

    @property
    def cases(self) -> dict[str, float]:
        return self.engecs | self.dense | self.stills | self.remembered | self.changes


class Exam:
    """A collection's held-out pictures, in the forms that a station meets them in."""

    def __init__(self, pictures: Collection) -> None:
        area = max(1, round(np.prod(pictures.size) / TILE**2))
        most = max(4, _TILES // area)
        self._stills = evenly(pictures.split()[1].fitted(), most)
        # Dense frames are decoded tile by tile, so some tiles stand for the whole.
        self._tiles = evenly(np.concatenate([cut_tiles(each) for each in self._stills]), _TILES)
        self._shaped = [Sensing(bytes=area * budget, size=pictures.size) for budget in BUDGETS]
        pairs = zip(pictures.folders, pictures.held_counts(), strict=True)
        cameras = [(folder, held) for folder, held in pairs if held and is_time_lapse(folder)]
        self._runs = []
        for folder, held in cameras[:_CAMERAS]:
            first, scored = len(folder) - held, min(held, most // len(cameras[:_CAMERAS]))
            images = folder[max(0, first - _LEAD_IN) : first + scored]
            self._runs.append(Run([fit_picture(i, pictures.size) for i in images], scored))
        held_out = [image for folder in pictures.split()[1].folders for image in folder]
        runs = [Run(folder[-held - _CHANGE_LEAD_IN :], held) for folder, held in cameras[:_CAMERAS]]
        runs = runs or [Run([held_out[i]], 1) for i in evenly(np.arange(len(held_out)), _CHANGES)]
        self._changes = [frame for run in runs for frame in _as_changes(run, _CHANGES // len(runs))]

    def score(self, decoder: Decoder) -> Scores:
        few, ratio = evenly(self._tiles, _ENGECS_TILES), RATIOS[0]
        engecs = _psnr(decoder, few, Sensing(ratio=ratio), "engecs")
        return Scores(
            {f"engecs, ratio {ratio}": _mean(engecs)},
            {
                f"auto, ratio {ratio}": _mean(_psnr(decoder, self._tiles, Sensing(ratio=ratio)))
                for ratio in RATIOS
            },
            {f"auto, {s.bytes} bytes, alone": _mean(self._alone(decoder, s)) for s in self._shaped},
            {
                f"auto, {s.bytes} bytes, time-lapse": _mean(self._remembered(decoder, s))
                for s in self._shaped
                if self._runs
            },
            {"auto, change frames": _mean([frame.psnr(decoder) for frame in self._changes])},
        )

    def _alone(self, decoder: Decoder, sensing: Sensing) -> list[float]:
        return _psnr(decoder, self._stills, dataclasses.replace(sensing, stills=True))

    def _remembered(self, decoder: Decoder, sensing: Sensing) -> list[float]:
        runs = (_psnr(decoder, run.pictures, sensing)[-run.scored :] for run in self._runs)
        return [score for run in runs for score in run]


def no_better_for(before: Scores, after: Scores) -> list[str]:
    """The kinds of sensing that gain nothing."""
    return [kind for kind, gain in _gains(before, after).items() if gain < WORTH_HAVING]


def worse_for(before: Scores, after: Scores) -> list[str]:
    """The kinds of sensing that lose."""
    return [kind for kind, gain in _gains(before, after).items() if gain < -WORTH_HAVING]


def _gains(before: Scores, after: Scores) -> dict[str, float]:
    """In dB by `auto`, for each kind of sensing. A station decodes with memory if it can."""
    shaped = before.remembered or before.stills
    kinds = {"dense": before.dense, "shaped": shaped, "change": before.changes}
    return {
        kind: float(np.mean([after.cases[case] - old for case, old in cases.items()]))
        for kind, cases in kinds.items()
    }


def _as_changes(run: Run, most: int) -> Iterator[ChangeFrame]:
    """The first `most` scored images of a run. What is sent does not depend on the model."""
    side = int(np.clip(min(run.pictures[0].size), TILE, _CHANGE_SIDE))
    budget = round(_CHANGE_BYTES * side / _CHANGE_SIDE)
    first = len(run.pictures) - run.scored
    references: dict[int, changes.Reference] = {}
    for number, image in enumerate(run.pictures[: first + most]):
        picture = fit_picture(image, (side, side))
        packets, references[number] = changes.encode(picture, number, references, 1, budget)
        if number >= first:
            yield ChangeFrame(picture, packets, number, references)


def _psnr(
    decoder: Decoder, pictures: Iterable[np.ndarray], sensing: Sensing, method: str = "auto"
) -> list[float]:
    return [got.psnr for got in over_link(decoder, pictures, sensing, method=method)]


def _mean(scores: list[float]) -> float:
    return round(float(np.mean(scores)), 2)
