"""y = Φ·select·residual, for one level. The cells of each class are rotated together."""

import numpy as np

from node.changes import trellis
from node.changes.coder import Coder
from node.changes.rotation import rotate, unrotate
from node.changes.tables import MAX_CLASS
from node.sensing.seeded import TABLE_UNIT

_USUAL_GAINS = (0, -2, 2, 6, 10, 14, 18, 22, 26, 30, 34, 38)  # in quarter octaves above the step
_MAX_OFFSET = 48
_OWN_GAIN = 48  # A class with fewer measurements takes the offset of the class before it.
_QUARTERS = (4096, 4871, 5793, 6889)


class Selection:
    """Which coefficients of a level are measured, from its `classes`, and the frame's `step`."""

    def __init__(self, classes: np.ndarray, step: int) -> None:
        _, rows, columns = classes.shape
        self.shape, self._step = (9, 2 * rows, 2 * columns), step
        cells = np.flatnonzero(classes)
        cells = cells[classes.ravel()[cells].argsort(kind="stable")]
        corners = cells // columns * 4 * columns + cells % columns * 2
        self._places = (corners[:, None] + [0, 1, 2 * columns, 2 * columns + 1]).ravel()
        self.bits = classes.ravel()[cells].astype(np.intp).repeat(4)
        edges = self.bits.searchsorted(np.arange(1, MAX_CLASS + 2)).tolist()
        spans = {width: slice(edges[width - 1], edges[width]) for width in range(1, len(edges))}
        self._spans = {width: span for width, span in spans.items() if span.stop > span.start}

    def code_gains(self, coder: Coder, residual: np.ndarray | None) -> dict[int, int]:
        """For each class that is used: the size of its measurements, in 4,096ths."""
        gains: dict[int, int] = {}
        offset = 0
        for width, span in self._spans.items():
            if not gains or span.stop - span.start >= _OWN_GAIN:
                wanted = 0 if residual is None else self._offset(residual, width)
                context = "gain.next" if gains else "gain.first"
                offset += coder.signed(context, wanted - offset, 2 * _MAX_OFFSET)
                offset = max(-_MAX_OFFSET, min(_MAX_OFFSET, offset))
            octaves, quarter = divmod(_USUAL_GAINS[width] + offset, 4)
            gains[width] = max(1, self._step * _QUARTERS[quarter] << octaves + 16 >> 16)
        return gains

    def code(self, coder: Coder, residual: np.ndarray | None, seed: int) -> np.ndarray:
        """The residual as the station will have it. A reader has no `residual` to give."""
        gains, codes = self.code_gains(coder, residual), np.zeros_like(self.bits)
        if residual is not None:
            values = residual.ravel()[self._places].astype(float)
            for width, span in self._spans.items():
                scaled = values[span] * (4096 * TABLE_UNIT / gains[width])
                values[span] = rotate(scaled, seed + width)
            codes = trellis.quantise(values, self.bits)
        codes = _code_plainly(coder, codes, self.bits)
        levels = trellis.dequantise(codes, self.bits)
        result = np.zeros(self.shape, np.float32)
        for width, span in self._spans.items():
            values = unrotate(levels[span], seed + width) * (gains[width] / 4096 / TABLE_UNIT)
            result.ravel()[self._places[span]] = np.rint(values)
        return result

    def _offset(self, residual: np.ndarray, width: int) -> int:
        values = residual.ravel()[self._places[self._spans[width]]].astype(float)
        offset = 2 * np.log2(np.mean(values**2) / self._step**2 + 1e-9) - _USUAL_GAINS[width]
        return max(-_MAX_OFFSET, min(_MAX_OFFSET, round(offset)))


def _code_plainly(coder: Coder, codes: np.ndarray, widths: np.ndarray) -> np.ndarray:
    ends = widths.cumsum()
    places = ends.repeat(widths) - 1 - np.arange(ends[-1])
    bits = coder.plain((codes.repeat(widths) >> places & 1).astype(np.uint8))
    return np.add.reduceat(bits << places, ends - widths)
