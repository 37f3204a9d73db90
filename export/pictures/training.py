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
from export.pictures import enge_csnet
from export.pictures.change_batches import ChangeBatches
from export.pictures.collection import Collection
from export.pictures.dense_refiner import DenseBatches, fit_spectrum
from export.pictures.fitting import fit, log_error
from export.pictures.networks import Networks
from export.pictures.shaped_batches import ShapedBatches
from export.pictures.validation import Exam, Scores, worse_for
from node.errors import SparsefieldError

_GENERATOR_RATE = 2e-3
_REFINER_RATE = 5e-3
_FINE_TUNING_RATE = 1e-3
_SPECTRUM_PICTURES = 3000


@dataclasses.dataclass(frozen=True)
class Report:
    steps: dict[str, int]
    before: Scores | None
    """None for a model from scratch."""
    after: Scores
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
    steps = _fit_all(networks, training, minutes, checkpoints, fine_tuning=bool(start))

    with draft_in(out) as draft:
        networks.save(draft, pictures.draw(np.random.default_rng(0), 2, varied=False))
        manifest: dict[str, Any] = {
            "format": FORMAT,
            "version": _digest([path.read_bytes() for path in sorted(draft.glob("weights/*"))]),
            "started_from": origin,
            "pictures": len(training),
            "held_out": len(held_out),
            "steps": steps,
        }
        _write_manifest(draft, manifest)
        after = exam.score(Decoder(draft))
        _write_manifest(draft, manifest | {"validation": after.cases})
        live = _live_scores(out, exam)
        if live and worse_for(live, after):
            return Report(steps, before, after, live, set_aside(draft, out))
        go_live(draft, out)
    return Report(steps, before, after, live, out)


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
    draw = partial(enge_csnet.draw_batch, pictures)
    jobs: list[tuple[Any, Any, Any, float]] = [
        (networks.enge_csnet, enge_csnet.own_loss, draw, _GENERATOR_RATE),
        (networks.dense_refiner, log_error, DenseBatches(pictures, networks.spectrum), rate),
        (networks.shaped_refiner, log_error, ShapedBatches(pictures), rate),
        (networks.change_refiner, "mse", ChangeBatches(pictures), rate),
    ]
    return {
        model.name: fit(model, loss, batches, budget, rate, checkpoints / f"{model.name}.npz")
        for (model, loss, batches, rate), budget in zip(jobs, minutes, strict=True)
    }


def _digest(parts: list[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:12]


def _write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
