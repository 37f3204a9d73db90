"""The search step again, with Φ in eight bits: a processor spends most of a step reading Φ."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, parser

from basestation.pictures.search_matrix import SearchMatrix
from basestation.support.runtime import open_session
from node.errors import SparsefieldError
from node.support.files import replacing

_TOLERANCE = 0.05  # of the gradient's length

# The vector gets seven bits, as processors without VNNI overflow on eight. It is made positive
# here and not by a zero point, which would cost ONNX Runtime its matrix-vector kernel.
_PRODUCT = """
product (float[b, n] vector, int8[n, m] matrix, int32[m] sums, float unit) => (float[b, m] result) {
    levels = Constant <value = float {63}> ()
    tiny = Constant <value = float {1e-20}> ()
    middle = Constant <value = uint8 {64}> ()
    offset = Constant <value = int32 {64}> ()
    sizes = Abs (vector)
    largest = ReduceMax <keepdims = 0> (sizes)
    bound = Add (largest, tiny)
    step = Div (bound, levels)
    rounded = QuantizeLinear (vector, step, middle)
    shifted = MatMulInteger (rounded, matrix)
    shift = Mul (sums, offset)
    whole = Sub (shifted, shift)
    real = Cast <to = 1> (whole)
    scale = Mul (step, unit)
    result = Mul (real, scale)
}
"""


def write_quick_step(exact: Path, path: Path, example: dict[str, np.ndarray]) -> None:
    """Make it from the `exact` graph, and keep it only if they agree on `example`."""
    model = onnx.load(exact)
    rounded = SearchMatrix(example["sensing"]).rounded
    _round_products(model.graph, rounded)
    with replacing(path) as partial:
        onnx.save(model, partial, format="protobuf")
        example = example | {"mean": np.zeros_like(example["mean"])}
        others = {name: value for name, value in example.items() if name != "sensing"}
        (ours,) = open_session(partial, "cpu").run(["next_mean"], others | rounded)
        (theirs,) = open_session(exact, "cpu").run(["next_mean"], example)
        if not np.linalg.norm(ours - theirs) <= _TOLERANCE * np.linalg.norm(theirs):
            raise SparsefieldError(f"{path}: the graph disagrees with {exact.name}")


def _round_products(graph: onnx.GraphProto, rounded: dict[str, np.ndarray]) -> None:
    matrices = {"sensing": "whole"}
    nodes = []
    for node in graph.node:
        if node.op_type == "Transpose" and node.input[0] == "sensing":
            matrices[node.output[0]] = "transposed"
        elif node.op_type == "MatMul" and (matrix := matrices.get(node.input[1])):
            ends = {"vector": node.input[0], "result": node.output[0]}
            nodes += _product(ends | {"matrix": matrix, "sums": f"{matrix}_sums", "unit": "unit"})
        else:
            nodes.append(node)
    inputs = [given for given in graph.input if given.name != "sensing"]
    for name, value in rounded.items():
        kind = helper.np_dtype_to_tensor_dtype(value.dtype)
        inputs.append(helper.make_tensor_value_info(name, kind, [None] * value.ndim))
    graph.CopyFrom(helper.make_graph(nodes, graph.name, inputs, graph.output, graph.initializer))


def _product(ends: dict[str, str]) -> list[onnx.NodeProto]:
    nodes = list(parser.parse_graph(_PRODUCT).node)
    for names in (names for node in nodes for names in (node.input, node.output)):
        names[:] = [ends.get(name, f"{ends['matrix']}/{name}") for name in names]
    return nodes
