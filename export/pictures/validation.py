"""Scoring a model on held-out pictures, through the packets and the decoder that users get."""

import numpy as np

from basestation.pictures import Decoder
from basestation.pictures.link import over_link
from node.settings import Sensing

_PICTURES = 48
_ENGECS_PICTURES = 4  # each takes seconds
_BUDGETS = (51, 222)
_WORTH_THE_TIME = 0.05  # dB


def score(decoder: Decoder, pictures: np.ndarray) -> dict[str, float]:
    """Mean PSNR in dB, by case."""
    dense = Sensing(ratio=20)
    scores = {
        "engecs, ratio 20": _mean_psnr(decoder, pictures, dense, "engecs"),
        "auto, ratio 20": _mean_psnr(decoder, pictures, dense),
    }
    return scores | {
        f"auto, {budget} bytes": _mean_psnr(decoder, pictures, Sensing(bytes=budget, stills=True))
        for budget in _BUDGETS
    }


def generator_helps_shaped(decoder: Decoder, pictures: np.ndarray) -> bool:
    """Whether the latent search improves three in four of the frames that have no memory.

    A gain in the mean is not enough: it can come from a few cameras that the generator has seen.
    """
    runs = []
    for decoder.shaped.uses_generator in (False, True):
        cases = [Sensing(bytes=budget, stills=True) for budget in _BUDGETS]
        runs.append(np.mean([_scores(decoder, pictures, sensing) for sensing in cases], axis=0))
    return bool(np.percentile(runs[1] - runs[0], 25) > _WORTH_THE_TIME)


def _mean_psnr(
    decoder: Decoder, pictures: np.ndarray, sensing: Sensing, method: str = "auto"
) -> float:
    return round(float(np.mean(_scores(decoder, pictures, sensing, method))), 2)


def _scores(
    decoder: Decoder, pictures: np.ndarray, sensing: Sensing, method: str = "auto"
) -> list[float]:
    count = min(len(pictures), _ENGECS_PICTURES if method == "engecs" else _PICTURES)
    chosen = pictures[np.linspace(0, len(pictures) - 1, count, dtype=int)]
    return [got.psnr for got in over_link(decoder, chosen, sensing, method=method)]
