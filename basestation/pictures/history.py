"""A camera's recent observations side by side, and how alike their pictures are."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np

from basestation.pictures.change_of_axes import MOSTLY, turn_planes
from basestation.pictures.observation import Observation
from node.sensing.bands import Bands

_ALWAYS_COMPARED = 4  # coarse bands of the first plane
_MAX_COMPARED = 12


@dataclasses.dataclass(frozen=True)
class History:
    """Frames along the first axis, the present one last, all on its colour axes.

    `values` and `noise` are [frames, 3, n], with zero noise where nothing was measured.
    `variances` is [frames, 3, bands].
    """

    bands: Bands
    values: np.ndarray
    noise: np.ndarray
    variances: np.ndarray

    @classmethod
    def stack(cls, bands: Bands, observations: Sequence[Observation]) -> Self:
        reach = max(int(frame.place.max(initial=0)) for frame in observations) + 1
        count = max(_ALWAYS_COMPARED, int(bands.edges.searchsorted(reach)))
        shape = len(observations), 3, bands.edges[count]
        # As one block, the allocator keeps it between frames and spares a thousand page faults.
        values, noise = np.zeros((2, *shape), np.float32)
        variances = np.stack([frame.variances[:, :count] for frame in observations])
        history = cls(bands, values, noise, variances)
        for index, frame in enumerate(observations):
            cells = frame.plane * np.intp(shape[2]) + frame.place
            values[index].put(cells, frame.value)
            noise[index].put(cells, frame.noise)
        if other := [i for i, one in enumerate(observations) if one.axes != observations[-1].axes]:
            history._turn(observations, other)
        return history

    def pick(self, frames: np.ndarray) -> "History":
        if frames.all():
            return self
        return History(self.bands, self.values[frames], self.noise[frames], self.variances[frames])

    def whole_bands(self) -> np.ndarray:
        """[3, bands]: which bands the present frame measured most of."""
        return self.bands.means(self.noise[-1].astype(bool).astype(np.float32)) > 0.7

    def compare(self) -> tuple[np.ndarray, np.ndarray]:
        """The frames' correlations over the present frame's coarse bands, and their contrasts."""
        compared = self.whole_bands()[:, :_MAX_COMPARED]
        compared[0, :_ALWAYS_COMPARED] = True
        variances = self.variances[-1, :, :_MAX_COMPARED]
        planes, places = np.nonzero(self.bands.spread(compared & np.isfinite(variances)))
        scale = self.bands.spread(variances)[planes, places]
        values = self.values[:, planes, places] / np.sqrt(scale)
        noise = self.noise[:, planes, places] / scale
        seen = (noise > 0).astype(np.float32)
        energy = np.maximum((values**2 - noise) @ seen.T, 1e-6)
        similarity = (values @ values.T / np.sqrt(energy * energy.T)).clip(-1, 1)
        np.fill_diagonal(similarity, 1)
        # Each pair shares other rows, so the matrix need not be a covariance until it is made one.
        sizes, directions = np.linalg.eigh(similarity.astype(np.float64))
        roots = directions * np.sqrt(np.maximum(sizes, 0))
        roots /= np.linalg.norm(roots, axis=1, keepdims=True)
        return roots @ roots.T, np.sqrt(energy.diagonal() / np.maximum(seen.sum(axis=1), 1))

    def _turn(self, observations: Sequence[Observation], frames: list[int]) -> None:
        own = np.array([observations[frame].axes.matrix() for frame in frames])
        turns, variances = (
            observations[-1].axes.matrix() @ own.mT,
            np.fmax(self.variances[frames], 0),
        )
        for frame, turn, prior in zip(frames, turns, variances, strict=True):
            series = self.values[frame], self.noise[frame]
            turn_planes(turn, observations[frame].place, self.bands.edges, prior, *series)
        described = turns**2 @ (variances > 0) > MOSTLY
        self.variances[frames] = np.where(described, turns**2 @ variances, np.nan)
