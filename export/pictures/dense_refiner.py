"""The dense refiner: a U-Net in turns with a step back onto the measurements."""

from typing import Any

import keras
import numpy as np
from keras import ops

from basestation.pictures.gaussian_prior import TILE_SHAPE, Operator, refiner_inputs
from export.pictures import layers
from export.pictures.collection import Collection
from node.packets.dense import BITS
from node.sensing import dense, spectrum, trellis

STAGES = 4

_BATCH = 12
_CONTEXT = 8
_BUMP_RADII = (4, 8, 15)
_RATIOS = (10, 14, 20, 30, 50, 100, 200)
_RATIO_SHARES = (0.2, 0.07, 0.25, 0.1, 0.2, 0.14, 0.04)


class DenseRefiner(keras.Model):
    """Takes `gaussian_prior.refiner_inputs`. One set of weights serves every seed and ratio."""

    def __init__(self, variances: np.ndarray) -> None:
        super().__init__(name="dense_refiner")
        self.deviations = np.sqrt(variances)
        self.dct = spectrum.dct_matrix(dense.TILE, np.dtype(np.float32))
        self.unet = layers.build_unet(9, _CONTEXT + 1 + STAGES)
        # How much of the fitted noise level each step treats as noise, as a logarithm.
        self.caution = self.add_weight(shape=(STAGES + 1,), initializer="zeros")
        # A tile is always 64×64 and its plant is often in the middle, so the U-Net is told where
        # it is: its state starts as a learnt mix of bumps about the centre.
        radii = np.hypot(*np.ogrid[-15.5:16, -15.5:16])[..., None]
        self.bumps = 3 * np.exp(-((radii / _BUMP_RADII) ** 2), dtype=np.float32)
        self.place = self.add_weight(
            shape=(len(_BUMP_RADII), layers.WIDTHS[0]), initializer="zeros"
        )
        self.built = True

    def call(self, inputs: dict[str, Any]) -> Any:
        prior, residual = inputs["prior"], inputs["residual"]
        picture, state = prior, layers.empty_state(prior) + ops.matmul(self.bumps, self.place)
        for stage in range(STAGES):
            whitened = self._whitened_step(inputs, residual, stage)
            picture += layers.synthesise(whitened * self.deviations, self.dct, self.dct)
            size = ops.sqrt(ops.mean(ops.square(whitened), axis=(1, 2, 3), keepdims=True) + 1e-6)
            surprise = layers.synthesise(whitened / size, self.dct, self.dct)
            which = ops.ones_like(inputs["noise"]) * np.eye(STAGES, dtype=np.float32)[stage]
            context = [inputs["context"], ops.log(size[:, 0, 0]) - 2, which]
            planes = ops.concatenate([picture, surprise, prior], axis=-1)
            change, state = self.unet([planes, state, ops.concatenate(context, axis=1)])
            picture += change
            flat = ops.reshape(picture, (-1, dense.TILE_VALUES))
            residual = inputs["measured"] - ops.einsum("bn,mn->bm", flat, inputs["sensing"])
        whitened = self._whitened_step(inputs, residual, STAGES)
        return picture + layers.synthesise(whitened * self.deviations, self.dct, self.dct)

    def _whitened_step(self, inputs: dict[str, Any], residual: Any, stage: int) -> Any:
        """Λ^½ Φᵀ(ΦΛΦᵀ + s)⁻¹r, over the colour-DCT."""
        vectors = inputs["eigenvectors"]
        noise = inputs["noise"] * ops.exp(3 * self.caution[stage] - 1)
        weights = ops.matmul(residual, vectors) / (inputs["eigenvalues"] + noise)
        pulled = ops.matmul(ops.einsum("bk,mk->bm", weights, vectors), inputs["sensing"])
        pulled = ops.reshape(pulled, (-1, *TILE_SHAPE))
        return layers.analyse(pulled, self.dct, self.dct) * self.deviations


def fit_spectrum(pictures: np.ndarray) -> np.ndarray:
    """Λ: each coefficient's mean share of a picture's variance, with the means taken out."""
    power = spectrum.analyse(pictures) ** 2
    power[:, :, 0, 0] = 0
    shares = (power / (power.sum(axis=(1, 2, 3), keepdims=True) + 1)).mean(axis=0) + 1e-8
    return shares / shares.sum()


class DenseBatches:
    """Measured pictures at mixed ratios: some noisy, some with a prior that is good or useless."""

    def __init__(self, pictures: Collection, variances: np.ndarray) -> None:
        self.pictures = pictures
        counts = [round(dense.TILE_VALUES / ratio) for ratio in _RATIOS]
        whole = Operator.build(dense.matrix_rows(0, 0, counts[0]).astype(np.float32), variances)
        self.operators = [whole] + [whole.pick(np.arange(count)) for count in counts[1:]]

    def __call__(self, rng: np.random.Generator) -> tuple[dict[str, np.ndarray], np.ndarray]:
        operator = self.operators[rng.choice(len(_RATIOS), p=_RATIO_SHARES)]
        clean = self.pictures.draw(rng, _BATCH)
        seen = np.stack([_add_noise(picture, rng) for picture in clean])
        means = seen.mean(axis=(1, 2), keepdims=True)
        measured = operator.measure(seen - means)
        rounding = np.sqrt(trellis.DISTORTION[BITS], dtype=np.float32) * measured.std(axis=1)
        measured += rounding[:, None] * rng.standard_normal(measured.shape, np.float32)
        clean -= means
        inputs, contrast = refiner_inputs(operator, measured, means[:, 0, 0], _priors(clean, rng))
        return inputs, clean / contrast


def _add_noise(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() > 0.08:
        return picture
    noise = rng.uniform(0, 0.4) * rng.standard_normal(picture.shape, np.float32)
    return np.clip(picture + noise, -1, 1)


def _priors(pictures: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Stand-ins for G(z): true up to a random frequency, and another picture beyond it."""
    count = len(pictures)
    own = spectrum.analyse(pictures)
    own /= (size := own.std(axis=(1, 2, 3), keepdims=True) + 1e-6)
    frequency = np.hypot(*np.ogrid[: dense.TILE, : dense.TILE])
    reach = np.exp(rng.uniform(np.log(3), np.log(200), (count, 1, 1, 1)))
    truth = (1 - 0.15 * rng.random(reach.shape) ** 2) / (1 + (frequency / reach) ** 2)
    mixed = truth * own + np.sqrt(truth * (1 - truth)) * np.roll(own, 1, axis=0)
    given = rng.random(reach.shape) < 0.17
    return spectrum.synthesise((mixed * size * given).astype(np.float32))
