"""The true error of a camera's pictures."""

import csv
import datetime
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
from PIL import Image

from basestation.kinds.pictures import originals
from basestation.pictures.quality import psnr
from basestation.support.picture_files import pixels_of


class Score(NamedTuple):
    pair: str
    """The name of the file that shows the two side by side."""
    original: str
    captured_utc: str
    psnr_db: float
    true_error: float
    """Root mean square, in grey levels."""
    estimated_error: float


def score_pictures(db: Connection, node_id: int, out: Path | None) -> list[Score]:
    """With `out`, writes each pair there, and a table of them."""
    if out is None:
        return [score for score, _ in _pairs(db, node_id)]
    out.mkdir(parents=True, exist_ok=True)
    scores = []
    with (out / "errors.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(Score._fields)
        for score, pictures in _pairs(db, node_id):
            Image.fromarray(np.hstack(pictures)).save(out / score.pair)
            table.writerow(f"{cell:.2f}" if isinstance(cell, float) else cell for cell in score)
            scores.append(score)
    return scores


def summarise(scores: list[Score]) -> list[str]:
    if not scores:
        return ["no original is paired with a reconstruction"]
    decibels, true, estimated = np.mean([score[3:] for score in scores], axis=0)
    worst = min(scores, key=lambda score: score.psnr_db)
    return [
        f"{len(scores)} originals are paired with reconstructions",
        f"true error: {true:.1f} grey levels RMS, PSNR {decibels:.1f} dB;"
        f" the station's estimate was {estimated:.1f} grey levels",
        f"worst: {worst.true_error:.1f} grey levels, {worst.psnr_db:.1f} dB, {worst.original}",
    ]


def _pairs(db: Connection, node_id: int) -> Iterator[tuple[Score, list[np.ndarray]]]:
    for row in originals.pairs(db, node_id):
        pictures = [pixels_of(row[key]) for key in ("original", "file")]
        if pictures[0].shape != pictures[1].shape:
            continue  # It has been sent again at another size since it was paired.
        when = datetime.datetime.fromtimestamp(row["captured"], datetime.UTC)
        names = f"{Path(row['name']).stem}-pair.png", row["name"]
        decibels = psnr(*pictures)
        errors = 255 * 10 ** (-decibels / 20), row["error"]
        yield Score(*names, when.isoformat(timespec="seconds"), decibels, *errors), pictures
