import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from node.encoder import Encoder
from node.packets.trailer import CropReport
from node.sensing import bands, dense, seeded
from node.settings import Sensing
from tests.node import second_encoder
from tests.scenes import pattern

PAGE = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text(encoding="utf-8")


def vectors(language):
    return [
        (json.loads(plan), [bytes.fromhex(line) for line in packets.split()])
        for plan, packets in re.findall(rf"```{language}\n(.*)\n([^`]*)```", PAGE)
    ]


VECTORS = vectors("vector")
TRAILERS = vectors("trailer")
GREEN = pattern()[..., [0, 2, 1]].copy()
SETTINGS = [
    Sensing(ratio=400),
    Sensing(ratio=300, seed=7, packet=30),
    Sensing(bytes=51),
    Sensing(bytes=51),
    Sensing(bytes=144, packet=48, expect_loss=0.2),
]
TRAILER_SETTINGS = [Sensing(ratio=400), Sensing(ratio=400), Sensing(bytes=160, packet=80)]


def from_the_page(picture, **plan):
    encode = second_encoder.dense if "seed" in plan else second_encoder.shaped
    return encode(picture.tolist(), **plan)


@pytest.mark.parametrize(("sensing", "vector"), list(zip(SETTINGS, VECTORS, strict=True)))
def test_the_node_makes_the_documented_packets(sensing, vector):
    plan, packets = vector
    encoder = Encoder(sensing)
    frames = [encoder.encode(pattern(), frame) for frame in range(plan["counter"] + 1)]
    assert frames[-1] == packets


@pytest.mark.parametrize(("plan", "packets"), VECTORS)
def test_an_encoder_written_from_the_page_makes_them_too(plan, packets):
    assert from_the_page(pattern(), **plan) == packets


@pytest.mark.parametrize(("sensing", "vector"), list(zip(TRAILER_SETTINGS, TRAILERS, strict=True)))
def test_the_node_makes_the_documented_trailers(sensing, vector):
    plan, packets = vector
    report = CropReport.of(Image.fromarray(GREEN), plan["regions"], (64, 64))
    assert Encoder(sensing).encode(GREEN, plan["counter"], report) == packets


@pytest.mark.parametrize(("plan", "packets"), TRAILERS)
def test_an_encoder_written_from_the_page_makes_the_trailers_too(plan, packets):
    plan = dict(plan)
    readings = plan["counter"], plan.pop("regions"), plan.pop("k")
    bare = from_the_page(GREEN, **plan)
    assert second_encoder.with_readings(bare, GREEN.tolist(), *readings) == packets


def test_an_encoder_written_from_the_page_makes_the_envelope_and_reads_its_confirmation():
    envelope, confirmation = map(bytes.fromhex, re.findall(r"```hex\n([^`]*)```", PAGE)[:2])
    epoch = 0x0123456789ABCDEF
    times = {"clock": 1_800_000_000_000, "age": 2500}
    assert envelope == second_encoder.envelope([b"\xaa\xbb\xcc"], epoch, 5, 1, flags=7, **times)
    assert second_encoder.confirmed(confirmation) == [(epoch, 5, 0)]


def test_the_documented_building_blocks_are_the_nodes():
    table, layout = seeded.gaussian_table(), bands.bands_for((64, 64))
    rows = [
        ", ".join(f"0x{word:X}" for word in seeded.splitmix64(0, 0, 2)),
        " ".join(f"{sign:+d}" for sign in bands.random_signs(0, 8)),
        ", ".join(f"{value:.0f}" for value in (*table[[0, 1, 2048]], np.abs(table).sum())),
        " ".join(f"{value:.0f}" for value in 4096 * dense.matrix_rows(0, 0, 1)[0, :6]),
        " ".join(map(str, layout.order[:8])),
        " ".join(f"{value:.4f}" for value in layout.rotate(np.arange(1.0, 7))),
    ]
    for row in rows:
        assert f"| {row.replace('-', '−')} |" in PAGE
