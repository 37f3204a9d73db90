"""RSOPNMF: a sparse, non-negative, orthogonal basis Φ of a set of snapshots (eq 7 to 16).

minimise ½‖D − ΦΦᵀD − R‖² + λ₁‖Φ‖₁ + λ₂‖R‖₁  subject to  Φ ≥ 0, ΦᵀΦ = I
"""

import warnings

import numpy as np
import scipy
from tqdm import trange

from node.errors import SparsefieldError

DEFAULT_RANK = 100
_TINY = 1e-8


def rsopnmf(
    snapshots: np.ndarray,
    rank: int = DEFAULT_RANK,
    iterations: int = 30,
    sparsity: float = 1e-3,
    outlier: float = 0.5,
    coupling: float = 1.0,
    progress: bool = False,
) -> np.ndarray:
    """[snapshots, pixels] of fill → Φ [pixels, at most `rank`].

    `sparsity` is λ₁, `outlier` λ₂ and `coupling` μ₁. Snapshots too plain to need `rank` columns
    give fewer. More `iterations` fit better, and leave the columns less orthogonal.
    """
    data = np.maximum(snapshots.T, 0, dtype=np.float32)
    if not data.any():
        raise SparsefieldError("every snapshot is empty, so they span no basis")
    basis = _clustered_start(data, rank)
    bregman = np.zeros_like(basis)
    for _ in trange(iterations, desc="basis", disable=None if progress else True):
        weights = data.T @ basis
        errors = shrink(data - basis @ weights.T, outlier)  # eq 8
        sparse = np.maximum(basis + bregman - sparsity / coupling, 0)  # eq 13
        pull = coupling * (bregman - sparse)
        signal, noise = data @ weights, errors @ weights
        mirrored = data @ (errors.T @ basis)
        up = signal + _plus(basis @ (basis.T @ noise)) + _plus(basis @ (basis.T @ mirrored))
        up += basis @ (_plus(pull).T @ basis)
        down = _plus(noise) + _plus(mirrored) + _plus(pull) + basis @ (basis.T @ signal)
        # Eq 16 as printed oscillates in scale. Its square root has the same fixed points.
        # Scaling each column to unit length instead diverges once columns overlap.
        basis = _plus(basis * np.sqrt(up / down))
        bregman += basis - sparse  # eq 12
    return np.where(basis > 1e-3, basis, 0)


def shrink(values: np.ndarray, threshold: float) -> np.ndarray:
    return values - np.clip(values, -threshold, threshold)


def _plus(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, _TINY)


def _clustered_start(data: np.ndarray, rank: int) -> np.ndarray:
    """One column for each group of pixels that fill together.

    The paper starts from the SVD, which gives near-duplicate columns at a rank of 100.
    """
    strength = np.linalg.norm(data, axis=1)
    used = np.flatnonzero(strength)
    profiles = data[used] / strength[used, None]
    sketch = _principal_components(profiles, 64).astype(float)
    distinct = len(np.unique(profiles.round(2), axis=0))
    with warnings.catch_warnings(action="ignore"):  # a cluster may empty; it is dropped below
        labels = scipy.cluster.vq.kmeans2(sketch, min(rank, distinct), minit="++", seed=0)[1]
    members = labels[:, None] == np.unique(labels)
    basis = np.zeros((len(data), members.shape[1]), np.float32)
    basis[used] = strength[used, None] * (members + 0.01 / members.shape[1])
    return _plus(basis / np.linalg.norm(basis, axis=0))


def _principal_components(rows: np.ndarray, count: int) -> np.ndarray:
    """By the smaller of the two Gram matrices."""
    if len(rows) > rows.shape[1]:
        return rows @ np.linalg.eigh(rows.T @ rows)[1][:, -count:]
    energies, directions = np.linalg.eigh(rows @ rows.T)
    return directions[:, -count:] * np.sqrt(np.maximum(energies[-count:], 0))
