"""The sources as the search for motion sees them: brightness alone, quick to cut and shift."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from node.changes.motion import FINE, MARGIN, SIDES, framed
from node.changes.planes import blur, enlarge, extend, mix, pool

DETAIL_ENERGY = 25
"""What a squared error of one in a picture comes to in its `detail`, which must fit `int16` with
room for interpolation."""

_COARSE_SHARE = 0.9
_ROUGH_STEP = 4  # pixels
_ROUGH_REACH = 5  # steps


def main_axis(target: np.ndarray, source: np.ndarray) -> np.ndarray:
    """The mix of red, green and blue along which two pictures' edges differ most."""
    miss = target[:, ::3].astype(np.float32) - source[:, ::3]
    edges = (miss[..., 4:] - miss[..., :-4]).reshape(3, -1)
    return np.linalg.eigh(edges @ edges.T + 1)[1][:, -1]


def detail(colours: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Brightness, less most of what is coarse in it: that is cheap to measure afterwards."""
    brightness = mix(axis[None] * DETAIL_ENERGY**0.5, colours)[0]
    smooth = blur(blur(pool(pool(brightness)) / 16))
    for shape in (2 * smooth.shape[0], 2 * smooth.shape[1]), brightness.shape:
        smooth = blur(enlarge(smooth, 2, shape))
    return np.rint(brightness - _COARSE_SHARE * smooth)


class Sources:
    """The `detail` of each of `sources`, and how each but the last roughly fits `target`."""

    def __init__(self, sources: Sequence[np.ndarray], target: np.ndarray, axis: np.ndarray) -> None:
        self._shape = target.shape
        self._halves = np.zeros((len(sources), 2, 2, *framed(target).shape), np.int16)
        self._views: dict[tuple[int, ...], np.ndarray] = {}
        fits = []
        for place, (source, halves) in enumerate(zip(sources, self._halves, strict=True)):
            plane = detail(source, axis)
            halves[0, 0] = framed(plane)
            if place < len(sources) - 1:  # The last, which is soft, never moves.
                halves[1, 0] = _between(halves[0, 0])
                for row in halves:
                    row[1] = _between(row[0].T).T
                fits.append(_rough_fit(target, plane, place))
        self.rough_shifts = [shift for shift, _ in fits]
        self.rough_moves = {side: np.stack([fit[side] for _, fit in fits], 2) for side in SIDES}
        """For each side: [rows, columns, sources, 3]."""

    def whole(self, moves: np.ndarray, skip: int = 1) -> np.ndarray:
        return self.cut(moves, np.zeros(2, int), self._shape, skip)

    def cut(
        self, moves: np.ndarray, corners: np.ndarray, span: tuple[int, ...], skip: int = 1
    ) -> np.ndarray:
        """Every `skip`-th pixel of windows at `corners` [..., 2], after `moves` [..., 3]."""
        if span not in self._views:
            self._views[span] = sliding_window_view(self._halves, span, axis=(3, 4))
        view = self._views[span][..., ::skip, ::skip]

        def at(halves: np.ndarray) -> np.ndarray:
            places, odd = corners + MARGIN + (halves >> 1), halves & 1
            return view[moves[..., 0], odd[..., 0], odd[..., 1], places[..., 0], places[..., 1]]

        vectors = moves[..., 1:]
        result = at(vectors >> 1).astype(np.float32)
        if (vectors & 1).any():  # A quarter of a pixel is taken as the mean of two halves.
            result += at(vectors + 1 >> 1)
            result *= 0.5
        return result


def _between(rows: np.ndarray) -> np.ndarray:
    """Half a pixel further down."""
    result = rows.copy(order="K")
    near = rows[1:-2] + rows[2:-1]
    result[1:-2] = (near + (3 * (near - rows[:-3] - rows[3:]) + 24 >> 4)) >> 1
    return result


def _rough_fit(
    target: np.ndarray, plane: np.ndarray, source: int
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """The best move of the whole picture, and of each block, of all on a coarse lattice."""
    shape = tuple(-(-length // SIDES[-1]) * 2 for length in target.shape)
    small, other = (extend(pool(pool(each)), shape) for each in (target, plane))
    shifted = sliding_window_view(np.pad(other, _ROUGH_REACH, "edge"), shape)
    steps = np.indices(shifted.shape[:2]).reshape(2, -1).T - _ROUGH_REACH
    moves = np.insert(steps * _ROUGH_STEP * FINE, 0, source, axis=1)
    errors = np.concatenate([pool(np.abs(row - small)) for row in shifted])
    errors *= (1 + 0.03 * np.abs(steps).sum(axis=1, dtype=np.float32))[:, None, None]
    whole, blocks = moves[errors.sum(axis=(1, 2)).argmin()], {}
    for side in reversed(SIDES):
        blocks[side] = moves[(blur(errors) if side <= 16 else errors).argmin(axis=0)]
        errors = pool(extend(errors, tuple(length + length % 2 for length in errors.shape[1:])))
    return whole, blocks
