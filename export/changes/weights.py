"""The tables as real numbers to fit, and as the whole numbers that are shipped."""

from collections.abc import Mapping

import numpy as np

from node.changes import cells, network, tables
from node.changes.coder import CERTAIN

Weights = dict[str, np.ndarray]
"""Layers by name, a row for each output with its bias last; "evidence"; and "hazards"."""

_LEVEL_HEADS = {"out": 21, "hints": 18}
NETWORKS = {  # inputs, width, convolutions and outputs
    "coarse": (50, 32, 4, _LEVEL_HEADS),
    "fine": (50, 32, 1, _LEVEL_HEADS),
    "polish": (44, 32, 4, {"out": 12}),
}
_MAX_SHIFT = 12
_FEWEST_FLAGS = 8


def initial(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Networks that change nothing, and a map that expects a cell to be like its neighbours."""
    weights = {}
    for name, (inputs, width, depth, heads) in NETWORKS.items():
        weights[f"{name}.in"] = rng.normal(0, 0.7 / np.sqrt(inputs), (width, inputs + 1))
        for place in range(depth):
            weights[f"{name}.{place}"] = rng.normal(0, 0.2 / np.sqrt(width), (width, 9 * width + 1))
        weights |= {f"{name}.{head}": np.zeros((size, width + 1)) for head, size in heads.items()}
    weights["coarse.hints"][:, -1] = weights["fine.hints"][:, -1] = -3.5
    weights["evidence"] = np.tile([0.1, 0.25], (2, 9, 9)) * evidence_mask()
    classes = np.arange(tables.MAX_CLASS)
    weights["hazards"] = np.stack([np.where(classes, 0.6, 1), -0.7 * classes - 0.5 * (classes > 0)])
    return to_tables(weights) | priors({}, {})


def evidence_mask() -> np.ndarray:
    """[turn, band, 18]: which evidence is there when a band's turn comes."""
    mask = np.zeros((2, 9, 9, 2))
    for bands in cells.GROUPS:
        mask[:, bands, : bands.start] = mask[1, bands, bands, 1] = 1
    return mask.reshape(2, 9, 18)


def priors(ones: Mapping[str, int], flags: Mapping[str, int]) -> dict[str, np.ndarray]:
    """From how many flags of each context were set, and how many there were."""
    contexts = sorted(context for context in flags if flags[context] >= _FEWEST_FLAGS)
    chances = [CERTAIN * (ones[context] + 1) // (flags[context] + 2) for context in contexts]
    return {"contexts": np.array(contexts, "<U"), "priors": np.array(chances, "<u2")}


def to_tables(weights: Weights) -> dict[str, np.ndarray]:
    result = {}
    for name, rows in weights.items():
        if name == "evidence":
            result[name] = np.rint(256 * rows * evidence_mask()).astype("<i2")
        elif name == "hazards":
            above = CERTAIN / (1 + np.exp(-_odds()[:, None] * rows[0] - rows[1]))
            result["classes"] = np.rint(above).clip(1, CERTAIN - 64).astype("<u2")
        else:
            result[name], result[f"{name}.shift"] = _whole(rows)
    return result


def from_tables(stored: Mapping[str, np.ndarray], network: str) -> Weights:
    """The levels' networks come with the tables of the map."""
    weights = {
        name: rows / 2.0 ** stored[f"{name}.shift"][:, None]
        for name, rows in stored.items()
        if name.startswith(network) and f"{name}.shift" in stored
    }
    if network != "polish":
        lines = []
        for above in stored["classes"].T / CERTAIN:
            precise = (above > 0.002) & (above < 0.99)
            lines.append(np.polyfit(_odds()[precise], np.log(above / (1 - above))[precise], 1))
        weights |= {"evidence": stored["evidence"] / 256, "hazards": np.transpose(lines)}
    return weights


def _odds() -> np.ndarray:
    return (np.arange(tables.ODDS) - tables.ODDS // 2 + 0.5) * cells.ODDS_STEP / network.ONE


def _whole(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row as finely as keeps its sum exact, whatever its inputs."""
    room = (1 << 24) / (network.LIMIT + 1) - rows.shape[1] / 2
    shifts = np.floor(np.log2(room / (np.abs(rows).sum(axis=1) + 1e-9))).clip(0, _MAX_SHIFT)
    return np.rint(rows * 2 ** shifts[:, None]).astype("<i2"), shifts.astype("u1")
