"""Training a whole picture model, from the pictures to the finished folder."""

import dataclasses
import hashlib
import json
import shutil
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from basestation.pictures import Decoder
from basestation.pictures.model import FORMAT, MANIFEST, Model
from export.pictures import enge_csnet
from export.pictures.collection import Collection
from export.pictures.dense_refiner import DenseBatches, fit_spectrum
from export.pictures.fitting import fit, log_error
from export.pictures.networks import Networks
from export.pictures.shaped_batches import ShapedBatches
from export.pictures.validation import Exam, Scores

_PREVIOUS = "previous"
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


def train(pictures: Collection, out: Path, start: Path | None, minutes: Sequence[float]) -> Report:
    """Train the generator and the two refiners for `minutes` each, from `start` or from nothing."""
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

    with tempfile.TemporaryDirectory(prefix=".draft-", dir=out) as name:
        draft = Path(name)
        networks.save(draft, pictures.draw(np.random.default_rng(0), 2, varied=False))
        manifest: dict[str, Any] = {
            "format": FORMAT,
            "version": _digest([path.read_bytes() for path in sorted(draft.glob("weights/*"))]),
            "started_from": origin,
            "pictures": len(training),
            "held_out": len(held_out),
            "steps": steps,
            "generator_helps_shaped": False,
        }
        _write_manifest(draft, manifest)
        manifest["generator_helps_shaped"] = exam.generator_helps_shaped(Decoder(draft))
        _write_manifest(draft, manifest)
        after = exam.score(Decoder(draft))
        _write_manifest(draft, manifest | {"validation": after.cases})
        _put_in_place(draft, out)
    return Report(steps, before, after)


def checkpoint_folder(out: Path, pictures: Collection, origin: str | None) -> Path:
    """One for each set of pictures and starting model, so that no run resumes another's work."""
    return out / "checkpoints" / _digest([str(origin).encode(), pictures.fitted().tobytes()])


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
    ]
    return {
        model.name: fit(model, loss, batches, budget, rate, checkpoints / f"{model.name}.npz")
        for (model, loss, batches, rate), budget in zip(jobs, minutes, strict=True)
    }


def _digest(parts: list[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:12]


def _write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")


def _put_in_place(draft: Path, out: Path) -> None:
    """A station may be using the model in `out`. For this moment it has none, and never a mix."""
    if (out / MANIFEST).exists():
        others = shutil.ignore_patterns(".*", "checkpoints", _PREVIOUS)
        shutil.copytree(out, out / _PREVIOUS, ignore=others, dirs_exist_ok=True)
    (out / MANIFEST).unlink(missing_ok=True)
    for path in sorted(draft.rglob("*.*"), key=lambda path: path.name == MANIFEST):
        target = out / path.relative_to(draft)
        target.parent.mkdir(exist_ok=True)
        path.replace(target)
