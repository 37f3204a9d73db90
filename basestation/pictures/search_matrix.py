"""Φ as the latent search reads it, twice in every step."""

import dataclasses
from functools import cached_property

import numpy as np

_LARGEST = 127
_ROWS_AT_ONCE = 64


@dataclasses.dataclass(frozen=True, eq=False)
class SearchMatrix:
    exact: np.ndarray
    """float32 [m, n]."""

    @cached_property
    def rounded(self) -> dict[str, np.ndarray]:
        """Φ ≈ unit · whole in eight bits, as the quick search step takes it.

        Whole-number products are only quick along the rows, so the transpose is held too.
        """
        unit = np.float32(max(self.exact.max(), -self.exact.min()) / _LARGEST)
        whole = np.empty(self.exact.shape, np.int8)
        transposed = np.empty(whole.shape[::-1], np.int8)
        for first in range(0, len(whole), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            whole[rows] = np.rint(self.exact[rows] / unit)
            transposed[:, rows] = whole[rows].T
        return {
            "unit": np.asarray(unit),
            "whole": whole,
            "whole_sums": whole.sum(axis=0, dtype=np.int32),
            "transposed": transposed,
            "transposed_sums": whole.sum(axis=1, dtype=np.int32),
        }
