"""Each original beside what the station made of it, all at a size where leaves show."""

import csv
import statistics
from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from basestation.kinds.pictures.table import file_of, in_capture_order
from basestation.pictures.quality import psnr
from basestation.store.nodes import node_id
from basestation.support.picture_files import pixels_of
from node.pictures import fit_picture, load_picture

SIZE = (256, 256)
_CAPTION, _GAP = 20, 4


class Score(NamedTuple):
    bytes: float
    psnr: float


def write_comparison(
    db: Connection, folder: Path, originals: Sequence[Path], nodes: Sequence[str]
) -> dict[str, Score]:
    """Returns each node's means."""
    folder.mkdir(exist_ok=True)
    ids = {node: node_id(db, node) for node in nodes}
    frames = zip(originals, *(in_capture_order(db, id_) for id_ in ids.values()), strict=True)
    scores: dict[str, list[Score]] = {node: [] for node in nodes}
    with (folder / "scores.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["frame", "node", "bytes", "psnr_db"])
        for frame, (path, *rows) in enumerate(frames):
            tiles = [(original := load_picture(path, SIZE), "original")]
            for node, row in zip(nodes, rows, strict=True):
                stored = pixels_of(file_of(db, ids[node], row["id"]) or b"")
                picture = fit_picture(Image.fromarray(stored), SIZE)
                scores[node].append(score := Score(row["bytes"], psnr(original, picture)))
                table.writerow([frame, node, score.bytes, f"{score.psnr:.2f}"])
                tiles.append((picture, f"{node}, {score.bytes} B, {score.psnr:.1f} dB"))
            _strip(tiles).save(folder / f"{frame:06d}.png", compress_level=1)
    return {node: Score(*map(statistics.mean, zip(*scores[node], strict=True))) for node in nodes}


def _strip(tiles: list[tuple[np.ndarray, str]]) -> Image.Image:
    width, height = SIZE
    strip = Image.new("RGB", (len(tiles) * (width + _GAP) - _GAP, height + _CAPTION), "white")
    for place, (picture, caption) in enumerate(tiles):
        left = place * (width + _GAP)
        strip.paste(Image.fromarray(picture), (left, 0))
        ImageDraw.Draw(strip).text((left + 2, height + 2), caption, "black", font_size=13)
    return strip
