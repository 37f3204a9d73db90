"""Training a whole picture model, from the pictures to the finished folder."""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from basestation.pictures import Decoder
from basestation.pictures.model import FORMAT, MANIFEST, Model
from export.going_live import CHECKPOINTS, draft_in, go_live, set_aside
from export.pictures.change_batches import ChangeBatches
from export.pictures.collection import Collection
from export.pictures.dense_refiner import DenseBatches, fit_spectrum
from export.pictures.fitting import fit, log_error
from export.pictures.networks import Networks
from export.pictures.shaped_batches import ShapedBatches
from export.pictures.validation import Exam, Scores, worse_for
from node.errors import SparsefieldError

_FINISHING_SHARE = 0.2  # of the generator's time
_REFINER_RATE = 5e-3
_FINE_TUNING_RATE = 1e-3
_SPECTRUM_PICTURES = 3000


@dataclasses.dataclass(frozen=True)
class Report:
    steps: dict[str, int]
    before: Scores | None
    """None for a model from scratch."""
    after: Scores
    """Of the new model, while the held-out pictures were still unknown to it."""
    finished: Scores | None
    """Of the new model after it has learnt the latest days too, if it has."""
    live: Scores | None
    """Of the model that was in the folder, if it held one."""
    folder: Path
    """Where the new model is: another folder, if the live one is better."""


def train(pictures: Collection, out: Path, start: Path | None, minutes: Sequence[float]) -> Report:
    """Train the generator and three refiners for `minutes` each, from `start` or from nothing."""
    training, held_out = pictures.split()
    exam = Exam(pictures)
    if start:
        networks, origin = Networks.load(start), Model(start).version
        before = exam.score(Decoder(start))
    else:
        sample = training.draw(np.random.default_rng(0), _SPECTRUM_PICTURES)
        networks, origin, before = Networks(fit_spectrum(sample)), None, None
    checkpoints = checkpoint_folder(out, pictures, origin)
    finishing = _FINISHING_SHARE * minutes[0] if pictures.held_since else 0
    minutes = [minutes[0] - finishing, *minutes[1:]]
    steps = _fit_all(networks, training, minutes, checkpoints, fine_tuning=bool(start))
    manifest = {"started_from": origin, "pictures": len(training), "held_out": len(held_out)}
    examples = pictures.scenes(np.random.default_rng(0), 2)

    with draft_in(out) as draft:
        networks.save(draft, examples)
        _write_manifest(draft, manifest | {"steps": steps})
        after, finished = exam.score(Decoder(draft)), None
        if finishing:
            # It goes on from one state of the generator, so it resumes only from that one.
            checkpoint = checkpoints / f"finishing-{steps[networks.enge_csnet.name]}.npz"
            scenes = partial(_half_and_half, training, held_out)
            steps["finishing"] = networks.enge_csnet.learn(scenes, finishing, checkpoint)
            networks.save_generator(draft, examples)
        _write_manifest(draft, manifest | {"steps": steps, "validation": after.cases})
        if finishing:
            finished = exam.score(Decoder(draft))
        # The model in use may have learnt some of the held-out days too.
        live = _live_scores(out, exam)
        if live and worse_for(live, finished or after):
            return Report(steps, before, after, finished, live, set_aside(draft, out))
        go_live(draft, out)
    return Report(steps, before, after, finished, live, out)


def _half_and_half(
    earlier: Collection, latest: Collection, rng: np.random.Generator, count: int
) -> np.ndarray:
    """The days to come will look most like the latest, but those are too few to learn alone."""
    return np.concatenate([latest.scenes(rng, count // 2), earlier.scenes(rng, count - count // 2)])


def _live_scores(out: Path, exam: Exam) -> Scores | None:
    try:
        return exam.score(Decoder(out))
    except SparsefieldError:  # There is no model, or none that a station could use.
        return None


def checkpoint_folder(out: Path, pictures: Collection, origin: str | None) -> Path:
    """One for each set of pictures and starting model, so that no run resumes another's work."""
    return out / CHECKPOINTS / _digest([str(origin).encode(), pictures.fitted().tobytes()])


def _fit_all(
    networks: Networks,
    pictures: Collection,
    minutes: Sequence[float],
    checkpoints: Path,
    fine_tuning: bool,
) -> dict[str, int]:
    rate = _FINE_TUNING_RATE if fine_tuning else _REFINER_RATE
    generator = networks.enge_csnet
    checkpoint = checkpoints / f"{generator.name}.npz"
    steps = {generator.name: generator.learn(pictures.scenes, minutes[0], checkpoint)}
    jobs: list[tuple[Any, Any, Any]] = [
        (networks.dense_refiner, log_error, DenseBatches(pictures, networks.spectrum)),
        (networks.shaped_refiner, log_error, ShapedBatches(pictures)),
        (networks.change_refiner, "mse", ChangeBatches(pictures)),
    ]
    return steps | {
        model.name: fit(model, loss, batches, budget, rate, checkpoints / f"{model.name}.npz")
        for (model, loss, batches), budget in zip(jobs, minutes[1:], strict=True)
    }


def _digest(parts: list[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:12]


def _write_manifest(folder: Path, facts: dict[str, Any]) -> None:
    version = _digest([path.read_bytes() for path in sorted(folder.glob("weights/*"))])
    manifest = {"format": FORMAT, "version": version} | facts
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
