"""Holds the peak of each ONNX model against a plain simulation over the shapes of real runs.

usage: simulate_peak.py DIMLY FOLDER...

Each NAME.onnx needs a NAME.truth.json.gz. A model is passed over if it has subgraphs or
functions, sizes that depend on data, or values whose shapes do not tell their bytes. The simulation
takes a graph in its usual form: its nodes in an order in which they can run, and its weights among
the initializers. dimly gets the file as it is.
"""

import gzip
import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy
import onnx
from large_sizes import value_of

MOST_SETTINGS = 16


def holds_weights(node: Any) -> bool:
    """Whether it is a Constant with more floats than an op's settings, such as scales, take."""
    if node.op_type != "Constant" or not node.attribute[0].HasField("t"):
        return False
    tensor = node.attribute[0].t
    is_float = "FLOAT" in onnx.TensorProto.DataType.Name(tensor.data_type)
    return is_float and math.prod(tensor.dims) > MOST_SETTINGS


def usual_form(graph: Any) -> Any:
    """A node that the file lists too late runs just before the first one that needs it."""
    waiting = {node.output[0]: node for node in graph.node if not holds_weights(node)}
    givers = {name: first for first, node in waiting.items() for name in node.output if name}
    usual = onnx.GraphProto(input=graph.input, output=graph.output)

    def run(name: str) -> None:
        if node := waiting.pop(givers.get(name), None):
            for needed in node.input:
                run(needed)
            usual.node.append(node)

    for node in graph.node:
        run(node.output[0])
    return usual


def peak_of(graph: Any, room: dict[str, int]) -> int:
    """`room` has the bytes of the inputs and of all that the nodes give."""
    last_use = {name: at for at, node in enumerate(graph.node) for name in node.input}
    last_use |= {output.name: len(graph.node) for output in graph.output}
    live = {value.name for value in graph.input} & room.keys()
    peak = 0
    for at, node in enumerate(graph.node):
        live |= set(node.output) - {""}
        peak = max(peak, sum(room[name] for name in live))
        live = {name for name in live if last_use.get(name, at) > at}
    return peak


def bytes_of(dtype: str, shape: list[Any]) -> int:
    return int(numpy.dtype(dtype).itemsize * math.prod(shape))


def differences(dimly: str, path: Path) -> list[str] | None:
    model = onnx.load(path, load_external_data=False)
    graph = model.graph
    truth = json.loads(gzip.decompress(path.with_suffix(".truth.json.gz").read_bytes()))
    has_subgraphs = any(one.HasField("g") for node in graph.node for one in node.attribute)
    depends_on_data = any(one.get("data_dependent") for one in truth["tensors"].values())
    if has_subgraphs or model.functions or depends_on_data:
        return None
    numeric = {name for name, one in truth["tensors"].items() if one["dtype"] != "string"}
    if any(name and name not in numeric for node in graph.node for name in node.output):
        return None
    report = json.loads(subprocess.check_output([dimly, "model", path, "--cost", "--json"]))
    graph = usual_form(graph)
    faults = []
    for run, sizes in enumerate(truth["bindings"]):
        room = {
            name: bytes_of(t["dtype"], t["shapes"][run]) for name, t in truth["tensors"].items()
        }
        for name in report["inputs"]:
            given = report["tensors"][name]
            room[name] = bytes_of(
                given["dtype"], [value_of(size, sizes) for size in given["shape"]]
            )
        found, simulated = value_of(report["cost"]["peak_bytes"], sizes), peak_of(graph, room)
        if found != simulated:
            faults.append(f"{path.name} at {sizes}: {found} bytes, but {simulated} in simulation")
    return faults


def main() -> int:
    paths = sorted(path for folder in sys.argv[2:] for path in Path(folder).glob("*.onnx"))
    results = [differences(sys.argv[1], path) for path in paths]
    compared = [faults for faults in results if faults is not None]
    for faults in compared:
        print("".join(f"{fault}\n" for fault in faults), end="")
    print(f"{compared.count([])} of {len(compared)} models have the peak of the simulation")
    return 1 if any(compared) or not compared else 0


if __name__ == "__main__":
    sys.exit(main())
