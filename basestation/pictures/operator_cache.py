"""Dense operators take seconds to build, so the recent ones are kept, within a bound."""

from collections import OrderedDict

import numpy as np

from basestation.pictures.gaussian_prior import Operator
from node.sensing import dense

_ROWS_AT_ONCE = 16


class OperatorCache:
    def __init__(self, spectrum: np.ndarray, limit_bytes: int = 256 << 20) -> None:
        self._spectrum, self._limit = spectrum, limit_bytes
        self._kept: OrderedDict[tuple[int, bytes], Operator] = OrderedDict()

    def get(self, seed: int, total: int, rows: np.ndarray) -> Operator:
        """The operator for `rows`, in rising order, out of the first `total` rows of Φ."""
        key = seed, rows.tobytes()
        if key not in self._kept:
            if len(rows) == total:
                self._kept[key] = Operator.build(_matrix(seed, total), self._spectrum)
            else:
                self._kept[key] = self.get(seed, total, np.arange(total)).pick(rows)
        self._kept.move_to_end(key)
        # One frame can need three: the whole, the rows that arrived, and those of the search.
        while len(self._kept) > 3 and self.nbytes > self._limit:
            self._kept.popitem(last=False)
        return self._kept[key]

    @property
    def nbytes(self) -> int:
        return sum(operator.nbytes for operator in self._kept.values())


def _matrix(seed: int, rows: int) -> np.ndarray:
    matrix = np.empty((rows, dense.TILE_VALUES), np.float32)
    for first in range(0, rows, _ROWS_AT_ONCE):
        block = matrix[first : first + _ROWS_AT_ONCE]
        block[:] = dense.matrix_rows(seed, first, len(block))
    return matrix
