"""Writing TensorFlow functions as ONNX files, and proving each before it is kept."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx
from onnx import numpy_helper
from tf2onnx.handler import tf_op

from basestation.support.runtime import open_session
from node.errors import SparsefieldError
from node.support.files import replacing

_OPSET = 17
_TOLERANCE = 1e-3  # of an output's largest value


@tf_op("TanhGrad")
class _TanhGradient:
    """dx = dy·(1 − y²), which tf2onnx has no rule for."""

    @classmethod
    def version_1(cls, graph: Any, node: Any, **_: Any) -> None:
        output, gradient = node.input
        scaled = graph.make_node("Mul", [gradient, output]).output[0]
        node.type = "Sub"
        graph.replace_inputs(node, [gradient, graph.make_node("Mul", [scaled, output]).output[0]])


def round_to_half(model: keras.Model) -> None:
    """Round the weights to float16, so that they are stored in half the room without change."""
    model.set_weights([weight.astype(np.float16) for weight in model.get_weights()])


def write_checked(
    function: Callable[..., Any],
    example_inputs: Mapping[str, np.ndarray],
    path: Path,
    dynamic: Mapping[str, list[int]],
) -> None:
    """Export `function(*inputs)`, and keep the file only if it agrees with TensorFlow.

    `dynamic` lists the axes of each input whose length may vary. A function that returns a dict
    gets outputs of those names.
    """
    signature = [
        tf.TensorSpec(
            [None if axis in dynamic.get(name, []) else n for axis, n in enumerate(value.shape)],
            value.dtype,
            name,
        )
        for name, value in example_inputs.items()
    ]
    traced = tf.function(function, input_signature=signature, autograph=False)
    model, _ = tf2onnx.convert.from_function(traced, signature, opset=_OPSET)
    _fix_crops(model.graph)
    _drop_unused(model.graph)
    _store_as_half(model.graph)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        onnx.save(model, partial, format="protobuf")
        got = open_session(partial, "cpu").run(None, dict(example_inputs))
        wanted = tf.nest.flatten(traced(*example_inputs.values()))
        for ours, theirs in zip(got, map(np.asarray, wanted), strict=True):
            limit = _TOLERANCE * np.abs(theirs).max()
            if ours.shape != theirs.shape or not np.abs(ours - theirs).max() <= limit:
                raise SparsefieldError(f"{path}: the exported graph disagrees with TensorFlow")


def _fix_crops(graph: onnx.GraphProto) -> None:
    """Let each ConvTranspose crop its own output, as "same" padding does at any size.

    Where sizes vary, tf2onnx works the crop out in 40 nodes a layer, and copies the result twice.
    """
    makers = {name: node for node in graph.node for name in node.output}
    for pad in [node for node in graph.node if node.op_type == "Pad"]:
        crop = makers.get(pad.input[0])
        layer = makers.get(crop.input[0]) if crop and crop.op_type == "Slice" else None
        if layer and layer.op_type == "ConvTranspose":
            settings = {setting.name: setting.ints for setting in layer.attribute}
            spare = np.subtract(settings["kernel_shape"], settings["strides"])
            pads = np.append(spare // 2, spare - spare // 2).tolist()
            layer.attribute.append(onnx.helper.make_attribute("pads", pads))
            pad.CopyFrom(onnx.helper.make_node("Identity", layer.output, pad.output))


def _drop_unused(graph: onnx.GraphProto) -> None:
    needed = {output.name for output in graph.output}
    for index, node in reversed(list(enumerate(graph.node))):
        if needed.isdisjoint(node.output):
            del graph.node[index]
        else:
            needed.update(node.input)
    for tensor in [tensor for tensor in graph.initializer if tensor.name not in needed]:
        graph.initializer.remove(tensor)


def _store_as_half(graph: onnx.GraphProto) -> None:
    """Halve each tensor that float16 holds exactly. ONNX Runtime folds the casts as it loads."""
    for tensor in graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype != np.float32 or values.size < 64 or np.abs(values).max() > 6e4:
            continue
        if (values == (half := values.astype(np.float16))).all():
            tensor.CopyFrom(numpy_helper.from_array(half, f"{name}/half"))
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)
