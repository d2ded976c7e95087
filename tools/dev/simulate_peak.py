"""Holds the peak of each ONNX model against a plain simulation over the shapes of real runs.

usage: simulate_peak.py DIMLY FOLDER

Each NAME.onnx needs a NAME.truth.json.gz. A model with subgraphs, or with sizes that depend on
data, is passed over.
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
    graph = onnx.load(path, load_external_data=False).graph
    truth = json.loads(gzip.decompress(path.with_suffix(".truth.json.gz").read_bytes()))
    has_subgraphs = any(one.HasField("g") for node in graph.node for one in node.attribute)
    if has_subgraphs or any(one.get("data_dependent") for one in truth["tensors"].values()):
        return None
    report = json.loads(subprocess.check_output([dimly, "model", path, "--cost", "--json"]))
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
    results = [differences(sys.argv[1], path) for path in sorted(Path(sys.argv[2]).glob("*.onnx"))]
    compared = [faults for faults in results if faults is not None]
    for faults in compared:
        print("".join(f"{fault}\n" for fault in faults), end="")
    print(f"{compared.count([])} of {len(compared)} models have the peak of the simulation")
    return 1 if any(compared) or not compared else 0


if __name__ == "__main__":
    sys.exit(main())
