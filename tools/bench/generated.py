"""Writes inputs of any size."""

import os
from pathlib import Path

import onnx
from onnx import helper

FLOAT = onnx.TensorProto.FLOAT
NODES_IN_LAYER = 10
RULE = """
fn width{n}(size, kernel) = (size - kernel) // {stride} + 1

op Window{n}(x: T, filter: T) -> T {{
  attr pad = {n}
  [*batch, size, channels]; [kernel, channels, out] ->
    [*batch, width{n}(size + 2 * pad, kernel), out]
}}
"""
CASE = """op MatMul(transpose_b=true)
[{n},k];[batch,k] -> [d0_0,d1_0]
"""


def _model(inputs: dict[str, list[int | str]], output: str) -> onnx.ModelProto:
    declared = [helper.make_tensor_value_info(name, FLOAT, dims) for name, dims in inputs.items()]
    result = helper.make_tensor_value_info(output, FLOAT, None)
    graph = helper.make_graph([], "generated", declared, [result])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


def _add_layer(graph: onnx.GraphProto, n: int) -> None:
    """It lengthens the sequence, so that no layer can reuse the results of another."""

    def node(op: str, inputs: list[str], output: str = "", **ints: int) -> str:
        added = graph.node.add(op_type=op, input=inputs, output=[output or f"{op}{n}"])
        for name, value in ints.items():
            added.attribute.add(name=name, i=value, type=onnx.AttributeProto.INT)
        return str(added.output[0])

    longer = node("Concat", [f"x{n}", "token"], axis=1)
    hidden = node("Relu", [node("Add", [node("MatMul", [longer, "weight"]), "bias"])])
    gated = node("Mul", [hidden, node("Sigmoid", [node("Softmax", [hidden])])])
    flat = node("Flatten", [gated], axis=2)
    node("Reshape", [flat, node("Shape", [longer])], f"x{n + 1}")


def graph(nodes: int) -> Path:
    layers, path = nodes // NODES_IN_LAYER, Path("graph.onnx")
    sequences: dict[str, list[int | str]] = {"x0": ["batch", "seq", 64], "token": ["batch", 1, 64]}
    model = _model(sequences | {"weight": [64, 64], "bias": [64]}, f"x{layers}")
    for n in range(layers):
        _add_layer(model.graph, n)
    path.write_bytes(model.SerializeToString())
    return path


def with_one_cache_length(decoder: Path) -> Path:
    model, path = onnx.load(decoder), Path("one_length.onnx")
    for given in model.graph.input:
        for size in given.type.tensor_type.shape.dim:
            if size.dim_param.startswith("past"):
                size.dim_param = "past"
    onnx.save(model, path)
    return path


def rules(ops: int) -> Path:
    path = Path("rules.shape")
    path.write_text("pack big\n" + "".join(RULE.format(n=n, stride=n % 7 + 1) for n in range(ops)))
    return path


def cases(count: int) -> Path:
    path = Path("cases.infer")
    path.write_text("use tf\n" + "".join(CASE.format(n=n) for n in range(count)))
    return path


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number >> 7)


def _field_start(number: int, start: bytes, missing: int) -> bytes:
    """A protobuf field that holds `start`, and then `missing` more bytes."""
    return _varint(number << 3 | 2) + _varint(len(start) + missing) + start


def weighted(layers: int, width: int) -> Path:
    """A chain of square MatMuls. The weights are holes in a sparse file, and read as zeros."""
    model = _model({"x0": ["batch", width]}, f"x{layers}")
    for n in range(layers):
        model.graph.node.add(op_type="MatMul", input=[f"x{n}", f"w{n}"], output=[f"x{n + 1}"])
    size, path = 4 * width * width, Path(f"weights{width}.onnx")
    starts = []
    for n in range(layers):
        tensor = onnx.TensorProto(name=f"w{n}", data_type=FLOAT, dims=[width, width])
        data = _field_start(onnx.TensorProto.RAW_DATA_FIELD_NUMBER, b"", size)
        start = tensor.SerializeToString() + data
        starts.append(_field_start(onnx.GraphProto.INITIALIZER_FIELD_NUMBER, start, size))
    nodes, weights = model.graph.SerializeToString(), sum(map(len, starts)) + layers * size
    model.ClearField("graph")
    with path.open("wb") as file:
        file.write(model.SerializeToString())
        file.write(_field_start(onnx.ModelProto.GRAPH_FIELD_NUMBER, nodes, weights))
        for start in starts:
            file.write(start)
            file.seek(size, os.SEEK_CUR)
        file.truncate()
    return path
