"""One training loop for every picture network, on any Keras backend."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from tqdm import tqdm

from node.support.files import replacing

Batches = Callable[[np.random.Generator], tuple[Any, np.ndarray]]

_CHECKPOINT_SECONDS = 60
_WARM_UP_STEPS = 30
_DECAY_SHARE = 0.6
_PROCESSOR = Path("/proc/cpuinfo")


class KernelMuon(keras.optimizers.Muon):
    """Muon for convolution kernels too. It needs far fewer steps than Adam, which suits a CPU."""

    def _should_use_adamw(self, variable: Any) -> bool:
        return len(variable.shape) < 2

    def _muon_update_step(self, gradient: Any, variable: Any, rate: Any, momentum: Any) -> None:
        self.assign(momentum, self.momentum * momentum + gradient)
        matrix = ops.reshape(gradient + self.momentum * momentum, (-1, variable.shape[-1]))
        update = self.lr_adjust(rate * self.zeropower_via_newtonschulz5(matrix, self.ns_steps))
        self.assign_sub(variable, ops.reshape(update, variable.shape))


def log_error(truth: Any, picture: Any) -> Any:
    """Mean squared error in dB, so that the loss moves as PSNR does."""
    return 10 * ops.log10(ops.mean(ops.square(truth - picture), axis=(1, 2, 3)) + 1e-4)


@contextlib.contextmanager
def in_bfloat16() -> Iterator[None]:
    """Convolutions and products in bfloat16, where the processor has it. Weights stay float32."""
    option = "auto_mixed_precision_onednn_bfloat16"
    native = _PROCESSOR.exists() and "avx512_bf16" in _PROCESSOR.read_text()
    # The remapper cannot fuse what has been cast, and prints an error when it tries.
    tf.config.optimizer.set_experimental_options({option: native, "remapping": not native})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({option: False, "remapping": True})


def fit(
    model: keras.Model,
    loss: Callable[[Any, Any], Any],
    batches: Batches,
    minutes: float,
    rate: float,
    checkpoint: Path,
    weight_decay: float = 0.02,
) -> int:
    """Train a built model until `minutes` are spent, earlier runs included. Returns the steps."""
    optimizer = KernelMuon(
        rate, ns_steps=5, momentum=0.9, weight_decay=weight_decay, global_clipnorm=5
    )
    model.compile(optimizer, loss, jit_compile=keras.backend.backend() == "jax")
    optimizer.build(model.trainable_variables)
    variables = model.weights + optimizer.variables
    spent = _restore(checkpoint, variables)
    step, budget = int(optimizer.iterations.numpy()), 60 * minutes
    rng = np.random.default_rng(step)
    started, saved, smoothed = time.monotonic() - spent, spent, None
    layout = "{l_bar}{bar}| {remaining} left{postfix}"
    initial = min(spent, budget)
    with tqdm(None, model.name, budget, initial=initial, bar_format=layout, disable=None) as bar:
        while spent < budget:
            step += 1
            decay = (1 - spent / budget) / _DECAY_SHARE
            optimizer.learning_rate = rate * min(1, step / _WARM_UP_STEPS, decay)
            model.reset_metrics()
            value = float(model.train_on_batch(*batches(rng)))
            smoothed = value if smoothed is None else 0.99 * smoothed + 0.01 * value
            spent = time.monotonic() - started
            bar.set_postfix(step=str(step), loss=f"{smoothed:.2f}", refresh=False)
            bar.update(min(spent, budget) - bar.n)
            if spent >= min(budget, saved + _CHECKPOINT_SECONDS):
                _save(checkpoint, variables, saved := spent)
    return step


def _save(checkpoint: Path, variables: list[Any], seconds: float) -> None:
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    with replacing(checkpoint) as draft, draft.open("wb") as file:
        np.savez(file, *(variable.numpy() for variable in variables), seconds=seconds)


def _restore(checkpoint: Path, variables: list[Any]) -> float:
    if not checkpoint.exists():
        return 0.0
    with np.load(checkpoint) as saved:
        for place, variable in enumerate(variables):
            variable.assign(saved[f"arr_{place}"])
        return float(saved["seconds"])
