"""An earlier frame's measurements on the present frame's colour axes."""

import numpy as np

MOSTLY = 0.6  # the share of a new axis that must lie in planes that are known


def turn_planes(
    turn: np.ndarray,
    places: np.ndarray,
    edges: np.ndarray,
    prior: np.ndarray,
    values: np.ndarray,
    noise: np.ndarray,
) -> None:
    """Turn `values` and `noise` [3, n] in place at `places`, which may repeat.

    Planes that were not measured leak into the others as noise, of their band's `prior` variance.
    """
    old_noise, shares = noise.take(places, axis=1), turn**2
    seen, bands = old_noise > 0, edges.searchsorted(places, "right") - 1
    known = shares @ seen > MOSTLY
    values[:, places] = known * (turn @ values.take(places, axis=1))
    noise[:, places] = known * (shares @ np.where(seen, old_noise, prior.take(bands, axis=1)))
