"""Each original beside what the station made of it."""

import csv
import dataclasses
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from basestation.kinds.pictures.table import from_png, in_capture_order, png_of
from basestation.pictures.quality import psnr
from basestation.simulation.local_station import LocalStation
from basestation.store.nodes import node_id

_TILE = 192
_CAPTION = 20


@dataclasses.dataclass(frozen=True)
class Result:
    picture: np.ndarray
    bytes: int
    psnr: float


def results_of(station: LocalStation, node: str, originals: list[np.ndarray]) -> list[Result]:
    results = []
    with station.store() as db:
        id_ = node_id(db, node)
        for original, row in zip(originals, in_capture_order(db, id_), strict=True):
            picture = from_png(png_of(db, id_, row["id"]) or b"")
            results.append(Result(picture, row["bytes"], psnr(original, picture)))
    return results


def write_comparison(
    folder: Path, originals: list[np.ndarray], results: dict[str, list[Result]]
) -> None:
    folder.mkdir(exist_ok=True)
    with (folder / "scores.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["frame", "node", "bytes", "psnr_db"])
        for frame, original in enumerate(originals):
            tiles = [(original, f"original, {original.size} B")]
            for node in results:
                result = results[node][frame]
                table.writerow([frame, node, result.bytes, f"{result.psnr:.2f}"])
                tiles.append((result.picture, f"{node}, {result.bytes} B, {result.psnr:.1f} dB"))
            _strip(tiles).save(folder / f"{frame:06d}.png")


def _strip(tiles: list[tuple[np.ndarray, str]]) -> Image.Image:
    strip = Image.new("RGB", (len(tiles) * (_TILE + 4) - 4, _TILE + _CAPTION), "white")
    for place, (picture, caption) in enumerate(tiles):
        left = place * (_TILE + 4)
        tile = Image.fromarray(picture).resize((_TILE, _TILE), Image.Resampling.NEAREST)
        strip.paste(tile, (left, 0))
        ImageDraw.Draw(strip).text((left + 2, _TILE + 2), caption, "black", font_size=13)
    return strip
