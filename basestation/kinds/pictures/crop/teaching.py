"""Fitting a camera's rule for canopy to the leaf and the ground that a user has marked."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from node.crop.leaves import LINEAR_TERMS, Taught, ground_of, margin_for, pixel_terms
from node.errors import SparsefieldError

START: Taught = (
    *(-2.0, 7.17, 3.53, 2.36, -0.67, -0.03, -3.02, -0.61, 6.3, 0.27),
    *(-0.9, 0.05, 0.65, 0.11, 1.11, 3.29, -1.19, -0.43, -2.12, -3.13, -0.21, 1.15),
    *(-2.74, -5.11, -3.19, 0.14),
)
"""Fitted to the masks of field wheat by `python -m benchmarks.teaching --fit`."""

_LEAST_PIXELS, _MOST_PIXELS = 20, 4000  # of each sort, in all and from one picture
_WORTH = 300  # Marked pixels lie side by side, so however many there are they count as this.
_RIDGES = (30.0, 10.0, 3.0)
_NO_WORSE = 0.01  # of the marks
_LEAST_SHARE = 0.1
_STEPS, _LONGEST_STEP = 15, 3.0


class Marks(NamedTuple):
    picture: np.ndarray
    leaf: np.ndarray
    other: np.ndarray
    """These two are masks of the picture."""


def teach(marked: Sequence[Marks], start: Taught = START) -> Taught:
    """By logistic regression, which stays near `start` for the colours that were not marked.

    It takes the firmest ridge that gets the marks about as right as the loosest does. Marks lie
    well inside leaves, so following them further only misplaces the leaves' edges.

    People mark as much leaf as ground, so each is weighed by its share of the picture.
    """
    random, terms, answers, places = np.random.default_rng(0), [], [], []
    for place, each in enumerate(marked):
        ground = ground_of(Image.fromarray(each.picture))
        for answer, mask in enumerate((each.other, each.leaf)):
            pixels = random.permutation(each.picture[mask])[:_MOST_PIXELS]
            terms.append(rule_terms(pixels, ground))
            answers += [answer] * len(pixels)
            places += [place] * len(pixels)
    if np.bincount(answers, minlength=2).min() < _LEAST_PIXELS:
        raise SparsefieldError(
            "mark some leaves, and also some of what is not leaf. Very short strokes are too little"
        )
    is_leaf, groups = np.array(answers, bool), 2 * np.array(places) + answers
    shares = np.clip(
        [_cover(each.picture, start) for each in marked], _LEAST_SHARE, 1 - _LEAST_SHARE
    )
    worth = np.where(is_leaf, shares[places], 1 - shares[places]) / np.bincount(groups)[groups]
    rows, worth = np.vstack(terms), worth / worth.sum()
    fits = [fit_logistic(rows, is_leaf, _WORTH * worth, start, ridge) for ridge in _RIDGES]
    wrong = np.array([worth @ ((rows @ weights > 0) != is_leaf) for weights in fits])
    return tuple(fits[np.argmax(wrong <= wrong[-1] + _NO_WORSE)].round(3).tolist())


def rule_terms(pixels: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A row for each pixel, and a column for each weight of a rule."""
    own = pixel_terms(pixels)
    return np.vstack([own, *(value * own[:LINEAR_TERMS] for value in ground)]).T.astype(float)


def fit_logistic(
    terms: np.ndarray, answers: np.ndarray, worth: np.ndarray, start: Taught, ridge: float
) -> np.ndarray:
    """Newton's method, with a ridge about `start`."""
    weights = np.array(start)
    for _ in range(_STEPS):
        chance = 0.5 + 0.5 * np.tanh(terms @ weights / 2)
        slope = terms.T @ (worth * (chance - answers)) + ridge * (weights - start)
        curvature = (terms.T * (worth * chance * (1 - chance))) @ terms
        step = np.linalg.solve(curvature + ridge * np.eye(len(start)), slope)
        weights -= step / max(1, np.abs(terms @ step).mean() / _LONGEST_STEP)
    return weights


def _cover(picture: np.ndarray, leaf: Taught) -> float:
    return float(np.mean(margin_for(Image.fromarray(picture), leaf)(picture[::2, ::2]) > 0))
