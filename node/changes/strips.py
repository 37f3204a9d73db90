"""Working on a large picture a strip at a time, to keep within a node's memory."""

from collections.abc import Callable, Sequence

import numpy as np

_WHOLE = 17_000  # Up to so many positions are worked on at once,
_STRIP = 6_000  # and more in equal strips of about so many at most.


def in_strips(
    function: Callable[..., Sequence[np.ndarray]], arrays: Sequence[np.ndarray], reach: int
) -> Sequence[np.ndarray]:
    """`function(*arrays)`, where no result depends on anything more than `reach` rows away.

    Rows are those of the first array, and `reach` is even. Other arrays and results may have half
    or twice as many. Results are [..., rows, columns].
    """
    height, width = arrays[0].shape[-2:]
    if height * width <= _WHOLE:
        return function(*arrays)
    count = -(-height * width // _STRIP)
    rows, results = -(-height // (2 * count)) * 2, []
    for top in range(0, height, rows):
        start, stop = max(top - reach, 0), min(top + rows + reach, height)
        scales = (round(array.shape[-2] / height) for array in arrays)
        cut = (array[..., k * start : k * stop, :] for k, array in zip(scales, arrays, strict=True))
        for place, part in enumerate(function(*cut)):
            scale = part.shape[-2] / (stop - start)
            if not top:
                shape = *part.shape[:-2], round(scale * height), part.shape[-1]
                results.append(np.empty(shape, part.dtype))
            kept = results[place][..., round(scale * top) : round(scale * (top + rows)), :]
            kept[:] = part[..., round(scale * (top - start)) :, :][..., : kept.shape[-2], :]
        del part
    return results


def few_at_a_time(planes: np.ndarray) -> list[slice]:
    """All three planes at once, or each on its own if they are large."""
    return [slice(3)] if planes[0].size <= _WHOLE else [slice(at, at + 1) for at in range(3)]
