"""One graph of any size, in each format.

Every layer has an input of its own, `[batch, 8, length]`, on which a window of 3 slides. So each
adds three nodes, a symbol and a constraint.
"""

from pathlib import Path

import onnx
from onnx import helper

from writers import graph_defs, programs


def as_onnx(layers: int) -> Path:
    def declared(name: str, dims: list[int | str] | None) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, dims)

    inputs = [declared("total0", ["batch", 8]), declared("filter", [8, 8, 3])]
    nodes = []
    for n in range(layers):
        inputs.append(declared(f"x{n}", ["batch", 8, f"length{n}"]))
        nodes += [
            helper.make_node("Conv", [f"x{n}", "filter"], [f"slid{n}"]),
            helper.make_node("ReduceMean", [f"slid{n}"], [f"mean{n}"], axes=[2], keepdims=0),
            helper.make_node("Add", [f"total{n}", f"mean{n}"], [f"total{n + 1}"]),
        ]
    graph = helper.make_graph(nodes, "layered", inputs, [declared(f"total{layers}", None)])
    path = Path("layered.onnx")
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def as_program(layers: int) -> Path:
    inputs = {"total0": "float32[s0,8]", "p_filter": "float32[8,8,3]"}
    graph = programs.Graph(inputs | {f"x{n}": f"float32[s0,8,s{n + 1}]" for n in range(layers)})
    for n in range(layers):
        graph.add(f"slid{n}", "conv1d.default", input=f"x{n}", weight="p_filter")
        graph.add(f"mean{n}", "mean.dim", self=f"slid{n}", dim=[2])
        graph.add(f"total{n + 1}", "add.Tensor", self=f"total{n}", other=f"mean{n}")
    return programs.save(Path("layered.pt2"), graph.program())


def as_graph_def(layers: int) -> Path:
    """The format has no names for sizes, so the batch is a number."""
    node, placeholder = graph_defs.node, graph_defs.placeholder
    nodes = [
        placeholder("total0", 4, 8),
        graph_defs.weights("filter", 1, 3, 8, 8),
        graph_defs.ints("axes", [1, 2]),
    ]
    for n in range(layers):
        nodes += [
            placeholder(f"x{n}", 4, 1, -1, 8),
            node(f"slid{n}", "Conv2D", f"x{n}", "filter", strides=[1, 1, 1, 1], padding="VALID"),
            node(f"mean{n}", "Mean", f"slid{n}", "axes"),
            node(f"total{n + 1}", "AddV2", f"total{n}", f"mean{n}"),
        ]
    path = Path("layered.pb")
    path.write_bytes(graph_defs.graph(nodes))
    return path
