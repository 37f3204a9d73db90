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
from export.pictures import enge_csnet, validation
from export.pictures.collection import Collection
from export.pictures.dense_refiner import DenseBatches, fit_spectrum
from export.pictures.fitting import fit, log_error
from export.pictures.networks import Networks
from export.pictures.shaped_batches import ShapedBatches

_GENERATOR_RATE = 2e-3
_REFINER_RATE = 5e-3
_FINE_TUNING_RATE = 1e-3
_SPECTRUM_PICTURES = 3000


@dataclasses.dataclass(frozen=True)
class Report:
    """Mean PSNR on the held-out pictures, by case. `before` is empty for a new model."""

    held_out: int
    before: dict[str, float]
    after: dict[str, float]


def train(pictures: Collection, out: Path, start: Path | None, minutes: Sequence[float]) -> Report:
    """Train the generator and the two refiners for `minutes` each, from `start` or from nothing."""
    training, held_out = pictures.split()
    if start:
        networks, origin = Networks.load(start), Model(start).version
    else:
        sample = training.draw(np.random.default_rng(0), _SPECTRUM_PICTURES)
        networks, origin = Networks(fit_spectrum(sample)), None
    checkpoints = checkpoint_folder(out, pictures, origin)
    steps = _fit_all(networks, training, minutes, checkpoints, fine_tuning=bool(start))

    tests = held_out.fitted()
    before = validation.score(Decoder(start), tests) if start else {}
    (out / MANIFEST).unlink(missing_ok=True)  # A half-written model must not load.
    networks.save(out, pictures.draw(np.random.default_rng(0), 2, varied=False))
    manifest: dict[str, Any] = {
        "format": FORMAT,
        "version": _digest([path.read_bytes() for path in sorted(out.glob("weights/*.npz"))]),
        "started_from": origin,
        "pictures": len(training),
        "steps": steps,
        "generator_helps_shaped": False,
    }
    _write_manifest(out, manifest)
    manifest["generator_helps_shaped"] = validation.generator_helps_shaped(Decoder(out), tests)
    _write_manifest(out, manifest)
    after = validation.score(Decoder(out), tests)
    _write_manifest(out, manifest | {"validation": after})
    return Report(len(tests), before, after)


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
