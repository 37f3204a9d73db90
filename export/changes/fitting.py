"""Gradient descent on recorded pieces. Both losses are in bits."""

import time
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from export.changes.recording import Piece
from export.changes.weights import Weights, evidence_mask
from export.ect.soap import Soap
from node.changes import budget, cells, network, polish, tables
from node.changes.forecast import GATE_OF_BAND, GUESSES

Tensors = dict[str, tf.Tensor]

_BATCH = 8
_KNEE = 7  # bits. A cell whose error is worth more is measured, and then costs its logarithm.


def _level_loss(name: str, weights: Tensors, batch: Tensors) -> tf.Tensor:
    """What the residual and the map will cost."""
    hidden = _hidden(weights, name, batch["inputs"], batch["mask"])
    outputs = _layer(weights[f"{name}.out"], hidden)
    spread = np.kron(np.eye(GUESSES), np.eye(4)[GATE_OF_BAND].T).astype(np.float32)
    mixed = _times(outputs[..., 9:], spread) * batch["bases"]
    change = outputs[..., :9] + _times(mixed, np.tile(np.eye(9, dtype=np.float32), (GUESSES, 1)))
    energy = cells.CELL * _pooled(tf.square(batch["target"] - change) * batch["mask"])
    residual = _KNEE * tf.math.log1p(energy / (budget.PRICE * _KNEE))
    hints = _layer(weights[f"{name}.hints"], _pooled(hidden))
    named = _map_bits(weights, hints, batch["classes"]) * _pooled(batch["mask"])
    return tf.stack([_mean(residual, batch), _mean(named, batch)])


def _polish_loss(name: str, weights: Tensors, batch: Tensors) -> tf.Tensor:
    """How much the error rises."""
    change = _layer(weights[f"{name}.out"], _hidden(weights, name, batch["inputs"], 1.0))
    change /= polish.OUTPUT_SCALE
    return _mean(change * (change - 2 * batch["target"]) / budget.PRICE, batch)[None]


def fit(
    which: str, weights: Weights, pieces: Sequence[Piece], seconds: float, rate: float
) -> Weights:
    """For so much processor time, with a rate that falls from `rate` to nothing."""
    variables = {name: tf.Variable(array, dtype=tf.float32) for name, array in weights.items()}
    loss = _polish_loss if which == "polish" else _level_loss
    # The map's tables serve all levels, and are fitted with the coarse ones.
    free = {name: v for name, v in variables.items() if "." in name or which == "coarse"}
    optimiser = Soap(list(free.values()))
    refresh = tf.function(optimiser.refresh, autograph=False)

    @tf.function(autograph=False)
    def descend(batch: Tensors, pace: tf.Tensor, observe: bool) -> tf.Tensor:
        with tf.GradientTape() as tape:
            parts = loss(
                which, variables, {name: tf.cast(x, tf.float32) for name, x in batch.items()}
            )
            total = tf.reduce_sum(parts)
        slopes, _ = tf.clip_by_global_norm(tape.gradient(total, list(free.values())), 2000)
        if observe:
            optimiser.observe(slopes)
        optimiser.apply(slopes, pace)
        return parts

    rng, started = np.random.default_rng(len(pieces)), time.process_time()
    losses: list[np.ndarray] = []
    while (done := (time.process_time() - started) / seconds) < 1:
        chosen = [pieces[place] for place in rng.integers(len(pieces), size=_BATCH)]
        batch = {name: np.stack([piece[name] for piece in chosen]) for name in chosen[0]}
        pace = tf.constant(rate * min(len(losses) / 100, 1 - done), tf.float32)
        losses.append(descend(batch, pace, len(losses) % 4 == 0).numpy())
        if len(losses) % (10 if len(losses) < 100 else 80) == 5:
            refresh()
    fifths = [
        part.mean(axis=0).round(2).tolist() for part in np.array_split(np.array(losses, float), 5)
    ]
    print(f"{which}, {len(losses)} steps: {fifths}", flush=True)
    return {name: variable.numpy() for name, variable in free.items()}


def _mean(bits: tf.Tensor, batch: Tensors) -> tf.Tensor:
    return tf.reduce_mean(tf.reduce_sum(bits, axis=[1, 2, 3]) * batch["weight"])


def _pooled(values: tf.Tensor) -> tf.Tensor:
    return tf.nn.avg_pool2d(values, 2, 2, "VALID")


def _times(values: tf.Tensor, matrix: tf.Tensor) -> tf.Tensor:
    flat = tf.reshape(values, [-1, values.shape[-1]]) @ matrix
    return tf.reshape(flat, [*values.shape[:-1], -1])


def _layer(rows: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    return tf.nn.bias_add(_times(values, tf.transpose(rows[:, :-1])), rows[:, -1])


def _hidden(weights: Tensors, name: str, inputs: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """As `node.changes.network.hidden`."""
    top, depth = network.LIMIT / network.ONE, 0
    values = tf.clip_by_value(_layer(weights[f"{name}.in"], inputs / network.ONE), -top, top) * mask
    while (rows := weights.get(f"{name}.{depth}")) is not None:
        kernel = tf.reshape(tf.transpose(rows[:, :-1]), [3, 3, -1, rows.shape[0]])
        added = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(values, kernel, 1, "SAME"), rows[:, -1]))
        values, depth = tf.minimum(values + added, top) * mask, depth + 1
    return values


def _map_bits(weights: Tensors, hints: tf.Tensor, classes: tf.Tensor) -> tf.Tensor:
    """As `node.changes.cells.code`."""
    second = (np.indices(classes.shape[1:3]).sum(axis=0) % 2).astype(np.float32)[..., None]
    same_group = (evidence_mask()[1] - evidence_mask()[0]).astype(np.float32)
    earlier = evidence_mask()[0].astype(np.float32)
    whole, half = _evidence(classes), _evidence(classes * (1 - second))
    first_odds = hints[..., :9] + _times(whole, tf.transpose(weights["evidence"][0] * earlier))
    second_odds = hints[..., 9:] + _times(whole, tf.transpose(weights["evidence"][1] * earlier))
    second_odds += _times(half, tf.transpose(weights["evidence"][1] * same_group))
    odds = first_odds * (1 - second) + second_odds * second
    slopes, offsets = weights["hazards"][0], weights["hazards"][1]
    used = classes > 0
    nats = tf.nn.softplus(tf.where(used, -1.0, 1.0) * (odds * slopes[0] + offsets[0]))
    # Few cells are used, so only those are asked about the higher classes.
    places, steps = tf.where(used), np.arange(1, tables.MAX_CLASS, dtype=np.float32)
    their_odds, theirs = (tf.gather_nd(part, places)[:, None] for part in (odds, classes))
    higher = tf.nn.softplus(
        tf.where(theirs > steps, -1.0, 1.0) * (their_odds * slopes[1:] + offsets[1:])
    )
    higher = tf.reduce_sum(tf.where(theirs >= steps, higher, 0.0), axis=1)
    return tf.tensor_scatter_nd_add(nats, places, higher) / np.log(2)


def _evidence(classes: tf.Tensor) -> tf.Tensor:
    framed = tf.pad(classes, [(0, 0), (1, 1), (1, 1), (0, 0)])
    around = 9 * tf.nn.avg_pool2d(framed, 3, 1, "VALID")
    return tf.sqrt(tf.reshape(tf.stack([classes, around], axis=-1), [*classes.shape[:-1], 18]))
