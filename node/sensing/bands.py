"""The shaped Φ: colour-DCT coefficients in bands, each band turned by a seeded rotation."""

import dataclasses
import itertools
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache

import numpy as np

from node.sensing.seeded import splitmix64

_MATRIX_REACH = 672  # up to here, a stored matrix turns a band sooner than two FFTs do


@dataclasses.dataclass(frozen=True, eq=False)
class Bands:
    """One plane's coefficients, less the mean, from coarse to fine. All planes are cut alike."""

    size: tuple[int, int]
    order: np.ndarray
    edges: np.ndarray
    signs: np.ndarray

    def __len__(self) -> int:
        return len(self.edges) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.edges[1:] - self.edges[:-1]

    def gather(self, coefficients: np.ndarray, count: int | None = None) -> np.ndarray:
        """[..., height, width] -> [..., n] in band order, or the first `count` from a `corner`."""
        *batch, _, width = coefficients.shape
        return coefficients.reshape(*batch, -1).take(self._places(count, width), axis=-1)

    def scatter(self, ordered: np.ndarray, size: tuple[int, int] | None = None) -> np.ndarray:
        """The adjoint of `gather`. `ordered` may stop after any band, and then fits a `corner`."""
        width, height = size or self.size
        flat = np.zeros((*ordered.shape[:-1], height * width), ordered.dtype)
        places = self._places(ordered.shape[-1], width)
        for plane in np.ndindex(ordered.shape[:-1]):  # Several times as fast as all at once.
            flat[plane][places] = ordered[plane]
        return flat.reshape(*flat.shape[:-1], height, width)

    def reach(self, places: np.ndarray) -> int:
        """Where the last band that holds any of `places` ends."""
        return int(self.edges[self.edges.searchsorted(places.max(initial=0) + 1)])

    def corner(self, count: int) -> tuple[int, int]:
        """The width and height of the spectrum's corner that holds the first `count`."""
        first, width = self.order[:count], self.size[0]
        return int(first[first < width].max(initial=0)) + 1, int(first.max()) // width + 1

    def means(self, ordered: np.ndarray) -> np.ndarray:
        """[..., n] -> [..., bands]."""
        count = self._count(ordered)
        return np.add.reduceat(ordered, self.edges[:count], axis=-1) / self.lengths[:count]

    def spread(self, per_band: np.ndarray) -> np.ndarray:
        """[..., bands] -> [..., n], repeating each band's value."""
        return np.repeat(per_band, self.lengths[: per_band.shape[-1]], axis=-1)

    def rotate(self, ordered: np.ndarray) -> np.ndarray:
        """R = H·S₁·H·S₀ in each band: seeded signs S and the Hartley transform H."""
        rotated = np.empty_like(ordered)
        for band in self._slices(ordered):
            if band.stop <= _MATRIX_REACH:
                rotated[..., band] = ordered[..., band] @ _rotation_matrix(band.start, band.stop)
            else:
                rotated[..., band] = _rotate(ordered[..., band], self.signs[:, band])
        return rotated

    def unrotate(self, rotated: np.ndarray) -> np.ndarray:
        """The inverse, and adjoint, of `rotate`."""
        ordered = np.empty_like(rotated)
        for band in self._slices(rotated):
            if band.stop <= _MATRIX_REACH:
                ordered[..., band] = rotated[..., band] @ _rotation_matrix(band.start, band.stop).T
            else:
                first, second = self.signs[:, band]
                ordered[..., band] = _hartley(_hartley(rotated[..., band]) * second) * first
        return ordered

    def _places(self, count: int | None, width: int) -> np.ndarray:
        places, whole = self.order[:count], self.size[0]
        return places if width == whole else places - places // whole * (whole - width)

    def _count(self, ordered: np.ndarray) -> int:
        return int(self.edges.searchsorted(ordered.shape[-1]))

    def _slices(self, ordered: np.ndarray) -> Iterator[slice]:
        edges = self.edges[: self._count(ordered) + 1].tolist()
        return itertools.starmap(slice, itertools.pairwise(edges))


@lru_cache(maxsize=64)
def band_edges(size: tuple[int, int]) -> np.ndarray:
    """Bands of 6, 10, 16, 24, 40, 64 … coefficients; the last takes what is left."""
    total, edges = size[0] * size[1] - 1, [0]
    for band in itertools.count():
        length = (6, 10, 16)[band % 3] * 4 ** (band // 3)
        if 2 * (total - edges[-1]) < 3 * length:
            break
        edges.append(edges[-1] + length)
    return np.array([*edges, total])


@lru_cache(maxsize=4)
def bands_for(size: tuple[int, int]) -> Bands:
    width, height = size
    # Squared spatial frequency, in whole numbers so that every machine sorts alike.
    frequency = (np.arange(height)[:, None] * width) ** 2 + (np.arange(width) * height) ** 2
    order = frequency.argsort(axis=None, kind="stable")[1:]
    return Bands(size, order, band_edges(size), _rotation_signs(len(order)))


def random_signs(seed: int, count: int) -> np.ndarray:
    """+1 for each clear bit of the seed's stream and −1 for each set one, lowest bit first."""
    words = splitmix64(seed, 0, -(-count // 64))
    return 1 - 2 * np.unpackbits(words.view(np.uint8), count=count, bitorder="little").view(np.int8)


def _rotation_signs(count: int) -> np.ndarray:
    return np.stack([random_signs(0, count), random_signs(1, count)])


@cache
def _rotation_matrix(start: int, stop: int) -> np.ndarray:
    return _rotate(np.eye(stop - start), _rotation_signs(stop)[:, start:]).astype(np.float32)


def _rotate(values: np.ndarray, signs: np.ndarray) -> np.ndarray:
    return _hartley(_hartley(values * signs[0]) * signs[1])


def _hartley(values: np.ndarray) -> np.ndarray:
    length = values.shape[-1]
    half = np.fft.rfft(values.astype(float), norm="ortho").astype(np.result_type(values, 1j))
    mirrored = half[..., (length - 1) // 2 : 0 : -1]
    return np.concatenate([half.real - half.imag, mirrored.real + mirrored.imag], axis=-1)
