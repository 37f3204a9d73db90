"""Taking some of many."""

import numpy as np


def evenly(items: np.ndarray, count: int) -> np.ndarray:
    """At most `count`, evenly spread and ending with the last."""
    return items[np.linspace(len(items) - 1, 0, min(count, len(items))).round().astype(int)[::-1]]
