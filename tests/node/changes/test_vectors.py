"""docs/protocol-changes.md. If these fail, stored frames no longer decode: make a new format."""

import json
import zlib

import numpy as np

from node import changes
from node.changes import motion, planes, rotation, tables, trellis, wavelet
from tests.examples import ROOT, fenced

PAGE = (ROOT / "docs/protocol-changes.md").read_text(encoding="utf-8")


def building_blocks():
    stored = tables.arrays()
    numbers = b"".join(
        stored[name].astype("<i4").tobytes() for name in sorted(stored) if name != "contexts"
    )
    squares = np.tile(np.arange(16, dtype="f4").reshape(4, 4) ** 2, (3, 1, 1))
    level = wavelet.analyse(squares)
    values = {
        "the planes of (10, 200, 30)": planes.from_colours(np.array([[10], [200], [30]])),
        "W of a block of side 8, away from the edges": motion.windows(32, 8)[1][1],
        "the low band of a 4×4 plane that holds 0, 1, 4, 9 … 225": level.low[0],
        "its details": level.detail[0],
        "Φ with seed 1 on 100, 200 … 800": rotation.rotate(np.arange(100.0, 900, 100), 1),
        "the levels of the 2-bit codes 1, 3, 0, 2, 3, 1": trellis.dequantise(
            np.array([1, 3, 0, 2, 3, 1]), np.full(6, 2)
        ),
    }
    texts = {
        name: " ".join(str(int(x)) for x in each.ravel()).replace("-", "−")
        for name, each in values.items()
    }
    label = "CRC-32 of the tables but `contexts`, by name, as little-endian 32-bit numbers"
    return texts | {label: f"{zlib.crc32(numbers):08x}"}


def test_the_documented_building_blocks_are_the_codecs():
    for name, value in building_blocks().items():
        assert f"| {name} | {value} |" in PAGE


def test_the_documented_frames_make_the_documented_references():
    references = {}
    for block in fenced(PAGE, "changes"):
        head, *lines = block.splitlines()
        stated, packets = json.loads(head), list(map(bytes.fromhex, lines))
        frame, summary = stated["frame"], changes.summarise(packets)
        references[frame] = changes.decode(packets, frame, references).reference
        assert stated == {
            "frame": frame,
            "size": list(summary.size),
            "distances": list(summary.distances),
            "psnr": summary.psnr,
            "regions": summary.crop and sorted(summary.crop.regions),
            "digest": f"{references[frame].digest:08x}",
        }
    assert len(references) == 3
