"""Fitting a camera's rule for canopy to the leaf and the ground that a user has marked."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from node.crop.leaves import LINEAR_TERMS, PIXEL_TERMS, Taught, ground_of, pixel_terms
from node.errors import SparsefieldError

_LEAST_PIXELS, _MOST_PIXELS = 20, 4000  # of each sort, in all and from one picture
_WORTH = 2000  # Marked pixels lie side by side, so however many there are they count as this.
_PIXEL_RIDGE, _GROUND_RIDGE = 0.3, 1.0
_STEPS = 12


class Marks(NamedTuple):
    picture: np.ndarray
    leaf: np.ndarray
    other: np.ndarray
    """These two are masks of the picture."""


def teach(marked: Sequence[Marks]) -> Taught:
    """By logistic regression, in which leaf and ground weigh alike however much each is marked."""
    grounds = np.array([ground_of(Image.fromarray(each.picture)) for each in marked])
    usual, random = grounds.mean(axis=0), np.random.default_rng(0)
    terms, answers = [], []
    for each, ground in zip(marked, grounds - usual, strict=True):
        for answer, mask in enumerate((each.other, each.leaf)):
            own = pixel_terms(random.permutation(each.picture[mask])[:_MOST_PIXELS])
            terms.append(np.vstack([own, *(value * own[:LINEAR_TERMS] for value in ground)]))
            answers += [answer] * own.shape[1]
    counts = np.bincount(answers, minlength=2)
    if counts.min() < _LEAST_PIXELS:
        raise SparsefieldError("mark some leaves, and also some of what is not leaf")
    weights = _fit(np.hstack(terms).T, np.array(answers), (_WORTH / 2 / counts)[answers])
    weights[:LINEAR_TERMS] -= usual @ weights[PIXEL_TERMS:].reshape(len(usual), -1)
    return tuple(weights.round(3).tolist())


def _fit(terms: np.ndarray, answers: np.ndarray, worth: np.ndarray) -> np.ndarray:
    """Newton's method. The ridge keeps it from leaning on light that it has hardly seen."""
    ridge = np.where(np.arange(terms.shape[1]) < PIXEL_TERMS, _PIXEL_RIDGE, _GROUND_RIDGE)
    weights = np.zeros(terms.shape[1])
    for _ in range(_STEPS):
        chance = 0.5 + 0.5 * np.tanh(terms @ weights / 2)
        curvature = (terms.T * (worth * chance * (1 - chance))) @ terms + np.diag(ridge)
        weights -= np.linalg.solve(
            curvature, terms.T @ (worth * (chance - answers)) + ridge * weights
        )
    return weights
