"""Triangles over a sensor's cross-section, and how electrodes and pixels fall on them."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import Delaunay
from skfem import MeshTri

from basestation.ect.sensor import Geometry, inside_mask, turn


@dataclass(frozen=True)
class SensorMesh:
    """`drive` [nodes, electrodes] holds the fixed potentials with each electrode at 1 V in turn.

    `fixed_permittivity` is that of each wall or screen element, and 0 in the imaged region.
    """

    shape: str
    triangles: MeshTri
    free: np.ndarray
    drive: np.ndarray
    fixed_permittivity: np.ndarray

    def pixel_weights(self, grid: int) -> sparse.csr_array:
        """[elements, grid²]: the share of each imaged element that lies in each pixel."""
        imaged = np.flatnonzero(self.fixed_permittivity == 0)
        corners = self.triangles.p[:, self.triangles.t[:, imaged]]
        order = int(np.clip(2 * grid / np.sqrt(len(imaged) / 2), 4, 12))
        x, y = np.einsum("sc,dce->des", _subtriangle_centres(order), corners)
        row, column = (np.clip((v + 1) * grid / 2, 0, grid - 1).astype(int) for v in (-y, x))
        # A sliver of a round sensor lies in pixels that count as outside.
        nearest = ndimage.distance_transform_edt(
            ~inside_mask(self.shape, grid), return_distances=False, return_indices=True
        )
        pixels = (nearest[0] * grid + nearest[1])[row, column].ravel()
        return sparse.csr_array(
            (np.full(pixels.size, 1 / order**2), (imaged.repeat(order**2), pixels)),
            shape=(self.triangles.nelements, grid**2),
        )


def build_mesh(geometry: Geometry, rings: int) -> SensorMesh:
    """Concentric rings of nodes: `rings` across the imaged region, then the wall and the screen."""
    spacing = 8 if geometry.shape == "square" else 2 * np.pi
    counts = [8 * max(1, round(spacing * k / 8)) for k in range(1, rings + 1)]
    radii = list(np.arange(1, rings + 1) / rings)
    radii += _layer(1, geometry.wall, rings)
    electrode_ring = len(radii) - 1
    radii += _layer(1 + geometry.wall, geometry.screen, rings)
    counts += [counts[-1]] * (len(radii) - rings)

    outlines = [r * _outline(geometry.shape, n) for r, n in zip(radii, counts, strict=True)]
    points = np.hstack([np.zeros((2, 1)), *outlines])
    triangles = MeshTri(points, np.ascontiguousarray(Delaunay(points.T).simplices.T))

    ring = np.repeat(np.arange(-1, len(radii)), [1, *counts])
    drive = np.zeros((len(ring), geometry.electrodes))
    drive[ring == electrode_ring] = _covered(geometry, counts[-1])
    if geometry.screen:
        drive = (drive > 0.5).astype(float)
    free = np.flatnonzero((ring < len(radii) - 1) & ~drive.any(axis=1))

    outermost = ring[triangles.t].max(axis=0)
    layers = [outermost > electrode_ring, outermost >= rings]
    fixed = np.select(layers, [geometry.screen_permittivity, geometry.wall_permittivity], 0.0)
    return SensorMesh(geometry.shape, triangles, free, drive, fixed)


def _layer(start: float, thickness: float, rings: int) -> list[float]:
    steps = max(2, round(thickness * rings)) if thickness else 0
    return [start + thickness * (k + 1) / steps for k in range(steps)]


def _outline(shape: str, count: int) -> np.ndarray:
    """[2, count] evenly spaced points of the unit outline, counter-clockwise from +x."""
    along = np.arange(count) / count
    if shape == "round":
        return np.array([np.cos(2 * np.pi * along), np.sin(2 * np.pi * along)])
    corners = np.array([-1, 1, 3, 5, 7, 9]) / 8
    sides = ([1, 1, -1, -1, 1, 1], [-1, 1, 1, -1, -1, 1])
    return np.array([np.interp(along, corners, side) for side in sides])


def _covered(geometry: Geometry, count: int) -> np.ndarray:
    """[count, electrodes]: the share of each node's stretch of the outline under each electrode.

    Sharing a node at an electrode's edge keeps the error second-order on any mesh.
    """
    step = 360 / count
    away = np.abs(turn(step * np.arange(count)[:, None] - np.array(geometry.angles)))
    widths = np.array(geometry.widths)
    return np.clip((widths / 2 - away) / step + 0.5, 0, np.minimum(1, widths / step))


def _subtriangle_centres(order: int) -> np.ndarray:
    """Barycentric centres of the order² equal parts of a triangle."""
    centres = [
        ((i + offset) / order, (j + offset) / order)
        for offset, rows in ((1 / 3, order), (2 / 3, order - 1))
        for i in range(rows)
        for j in range(rows - i)
    ]
    return np.array([(a, b, 1 - a - b) for a, b in centres])
