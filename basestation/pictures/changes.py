"""Pictures from change frames."""

import dataclasses
import itertools
from collections.abc import Mapping, Set

import numpy as np

from basestation.pictures.change_inputs import refiner_inputs
from basestation.pictures.frame_decoder import Rebuilt
from basestation.pictures.latent_search import Engine
from basestation.pictures.model import CHANGE_REFINER, Model
from basestation.pictures.quality import Estimate, to_signed
from basestation.pictures.scene import Scene
from node import changes
from node.changes.reference import check_of
from node.packets.header import COUNTER_PERIOD

References = Mapping[int, changes.Reference]

_MOST_KEPT = 2 * changes.REACH


class ChangeDecoder:
    """The node's own picture, bit for bit, then the refiner. Any method is taken as `auto`.

    No later frame is predicted from the refiner's picture, so models can change freely.
    """

    def __init__(self, model: Model, engine: Engine) -> None:
        self._model = model

    def decode(self, sent: Set[bytes], method: str, scene: Scene | None) -> Rebuilt:
        summary = changes.summarise(sent)
        if scene is None or scene.size != summary.size:
            scene = Scene(summary.size)
        known = scene.references
        if named := _named(summary, known):
            frame = named[0] + summary.distances[0]
        else:
            following = max(known, default=-1) + 1
            frame = following + (summary.counter - following) % COUNTER_PERIOD
        pairs = zip(summary.distances, named, strict=True)
        rebuilt = self.against(sent, frame, {frame - back: known[number] for back, number in pairs})
        assert rebuilt.reference
        references = _still_needed({**known, frame: rebuilt.reference}, named)
        return dataclasses.replace(rebuilt, scene=dataclasses.replace(scene, references=references))

    def against(self, sent: Set[bytes], frame: int, references: References) -> Rebuilt:
        summary, decoded = changes.summarise(sent), changes.decode(sent, frame, references)
        error = 255 * 10 ** (-summary.psnr / 20)
        own = Estimate(to_signed(decoded.reference.picture), error / 127.5)
        refined = own.refined_to(own.picture + own.error * self._correction(decoded, error))
        estimate = Estimate(refined.picture, own.error)
        return Rebuilt(estimate, "auto", 1, None, summary.crop, decoded.reference)

    def _correction(self, decoded: changes.Decoded, error: float) -> np.ndarray:
        """In units of the picture's true error."""
        width, height = decoded.reference.size
        inputs = {name: each[None] for name, each in refiner_inputs(decoded, error).items()}
        return self._model.run(CHANGE_REFINER, inputs)[0, :height, :width]


def _named(summary: changes.Summary, known: References) -> tuple[int, ...]:
    """The numbers under which `known` has the frames that `summary` names, nearest first.

    Packets carry only the end of a frame's number, so frames that share it are told by the check.
    """
    ends = [(summary.counter - distance) % COUNTER_PERIOD for distance in summary.distances]
    newest_first = sorted(known, reverse=True)
    candidates = ([n for n in newest_first if n % COUNTER_PERIOD == end] for end in ends)
    for numbers in itertools.product(*candidates):
        if not numbers or check_of([known[number] for number in numbers]) == summary.check:
            return numbers
    raise changes.WrongReferenceError("it refers to an earlier frame that was not decoded here")


def _still_needed(known: References, named: tuple[int, ...]) -> References:
    numbers = sorted(known)
    if not named:  # A node may do without its references for a frame, and still hold them.
        return {n: known[n] for n in numbers[: -_MOST_KEPT - 1] + numbers[-_MOST_KEPT:]}
    return {n: known[n] for n in numbers if changes.is_still_needed(n, named[0], numbers[-1])}
