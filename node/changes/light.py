"""Putting an earlier picture under the present light."""

import numpy as np

from node.changes.coder import Coder
from node.changes.planes import OPPONENT, mix, pool

TERMS = 13
"""A light is a gain, a 3×3 matrix over the opponent planes, and a shift of each plane."""

_STEPS = 24  # in a gain of one
_BACK = np.array([[2, 3, 1], [2, 0, -2], [2, -3, 1]])  # six times the inverse of OPPONENT
_SHIFT_STEP = 2
_LIMITS = [4 * _STEPS] * 10 + [1024] * 3
_CONTEXTS = ["gain", *(f"tint{place}" for place in range(9)), "shift0", "shift1", "shift2"]


def code(coder: Coder, light: np.ndarray, first: bool) -> np.ndarray:
    """Only the first source has a shift of its own: the others follow its mean colour."""
    places = list(range(10)) if coder.flag("tinted", bool(light[1:10].any())) else [0]
    result = np.zeros(TERMS, int)
    for place in [*places, *range(10, TERMS)] if first else places:
        result[place] = coder.signed(_CONTEXTS[place], int(light[place]), _LIMITS[place])
    return result


def _mean_colour(colours: np.ndarray) -> np.ndarray:
    """In 144ths of a grey level, which is the unit that `apply` works in."""
    sample = colours[:, 1::4, 1::4]
    return 6 * _STEPS * sample.sum(axis=(1, 2), dtype=np.int64) // sample[0].size


def apply(colours: np.ndarray, light: np.ndarray, like: np.ndarray | None) -> np.ndarray:
    """Turn uint8 [3, height, width] about its mean colour, and make that as in `like` if given."""
    one, mean = 6 * _STEPS, _mean_colour(colours)
    change = light[1:10].reshape(3, 3) + (light[0] + _STEPS) * np.eye(3, dtype=int)
    matrix = _BACK @ change @ OPPONENT.astype(int)
    shift = _BACK @ light[10:] * (_STEPS * _SHIFT_STEP)
    wanted = mean + shift if like is None else _mean_colour(like)
    relit = mix(matrix.astype(np.float32), colours)
    relit += (wanted - matrix @ mean // one).astype(np.float32)[:, None, None]
    relit /= one
    return np.rint(relit, out=relit).clip(0, 255, out=relit).astype(np.uint8)


def fit(source: np.ndarray, target: np.ndarray, price: float) -> np.ndarray:
    """The light that takes `source` to `target`, where a bit is worth `price` in squared error.

    The fit is robust, so that moving leaves do not pull it.
    """
    old, new = _samples(source), _samples(target)
    lengths = np.linalg.norm(OPPONENT, axis=1)[:, None]
    area = source[0].size / old.shape[1]
    change, old = new - old, old - old.mean(axis=1, keepdims=True)
    design = np.vstack([old, np.ones(old.shape[1])])
    weights = np.ones(old.shape[1])
    for _ in range(3):
        gram, pull = design * weights @ design.T, change * weights @ design.T
        solution = np.linalg.solve(gram + np.diag([3e3, 3e3, 3e3, 1e-3]), pull.T).T
        errors = (((change - solution @ design) / lengths) ** 2).sum(axis=0)
        weights = 1 / (1 + errors / (4 * np.median(errors) + 1))

    # Each term's effect on the matrix of `solution`, and from that the error as a quadratic.
    effects = np.zeros((TERMS, 3, 4))
    effects[0, :, :3] = np.eye(3) / _STEPS
    effects[1:10, :, :3] = np.eye(9).reshape(9, 3, 3) / _STEPS
    effects[10:, :, 3] = np.eye(3) * _SHIFT_STEP
    scaled = (effects / lengths**2).reshape(TERMS, -1) * area / price
    curvature, slope = scaled @ (effects @ gram).reshape(TERMS, -1).T, scaled @ pull.ravel()
    return _descend(curvature + 1e-6 * np.eye(TERMS), slope)


def _descend(curvature: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """Whole numbers x for which x·curvature·x − 2·slope·x + bits is low."""
    light = np.zeros(TERMS, int)
    for term in [10, 11, 12, 0, *range(1, TERMS), *range(TERMS)]:
        light[term] = 0
        steep, pull = curvature[term, term], slope[term] - curvature[term] @ light
        best = max(-_LIMITS[term], min(_LIMITS[term], round(pull / steep)))
        if best and 2 * pull * best - steep * best**2 > 3 + 2 * np.log2(abs(best)):
            light[term] = best
    return light


def _samples(colours: np.ndarray) -> np.ndarray:
    """The opponent planes' means over squares of 8 pixels, from a quarter of the pixels."""
    sparse = colours[:, ::2, ::2].astype(np.float32)
    return mix(OPPONENT / 16, pool(pool(sparse))).reshape(3, -1).astype(float)
