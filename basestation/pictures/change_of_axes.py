"""An earlier frame's measurements on the present frame's colour axes."""

import numpy as np

from basestation.support.compiled import kernel

MOSTLY = 0.6  # the share of a new axis that must lie in planes that are known


@kernel
def turn_planes(
    turn: np.ndarray,
    places: np.ndarray,
    edges: np.ndarray,
    prior: np.ndarray,
    values: np.ndarray,
    noise: np.ndarray,
) -> None:
    """Turn `values` and `noise` [3, n] in place at `places`, which are sorted and may repeat.

    Planes that were not measured leak into the others as noise, of their band's `prior` variance.
    """
    known, mixed, doubt = np.empty(3), np.empty(3), np.empty(3)
    band = 0
    for index, place in enumerate(places):
        if index and place == places[index - 1]:
            continue
        while place >= edges[band + 1]:
            band += 1
        for new in range(3):
            known[new] = mixed[new] = doubt[new] = 0
            for old in range(3):
                share, seen = turn[new, old] ** 2, noise[old, place] > 0
                known[new] += share * seen
                mixed[new] += turn[new, old] * values[old, place]
                doubt[new] += share * (noise[old, place] if seen else prior[old, band])
        for new in range(3):
            values[new, place] = mixed[new] * (known[new] > MOSTLY)
            noise[new, place] = doubt[new] * (known[new] > MOSTLY)
