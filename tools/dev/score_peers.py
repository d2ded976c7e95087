"""Scores other tools' shapes for the models of a corpus, as corpora.sh scores dimly's.

usage: PYTHONPATH=tools python tools/dev/score_peers.py ../shared
It needs the packages of tools/bench/onnx-requirements.txt.
"""

import functools
import json
import multiprocessing
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import sympy
from bench.onnx_peers import SYMBOLIC, Peer, native

PEERS = {"onnx.shape_inference": native, **SYMBOLIC}
# Seconds of CPU time for one model. A symbolic peer can spend many minutes on one.
PATIENCE = 20


def integer_formula(size: sympy.Expr) -> str:
    """The size in `+ * // % min max`, which is all that the scorer evaluates."""
    if isinstance(size, sympy.ceiling):
        return f"(-{integer_formula(-size.args[0])})"
    if isinstance(size, sympy.floor):
        return integer_formula(size.args[0])
    numerator, denominator = size.as_numer_denom()
    if denominator != 1:
        return f"({integer_formula(numerator)}//{integer_formula(denominator)})"
    if size.is_Pow:
        return "(" + "*".join([integer_formula(size.base)] * int(size.exp)) + ")"
    parts = [integer_formula(part) for part in size.args]
    signs = {sympy.Add: "+", sympy.Mul: "*", sympy.Mod: "%"}
    if size.func in signs:
        return "(" + signs[size.func].join(parts) + ")"
    return f"{size.func.__name__.lower()}({','.join(parts)})" if parts else str(size)


@functools.cache
def named_size(text: str) -> str | None:
    symbols = {name: sympy.Symbol(name) for name in re.findall(r"\b[^\W\d]\w*\b(?!\()", text)}
    try:
        return integer_formula(sympy.sympify(text, symbols | {"min": sympy.Min, "max": sympy.Max}))
    except sympy.SympifyError:
        return None


def described(tensor: onnx.TypeProto.Tensor) -> dict[str, object]:
    sizes = [
        size.dim_value if size.HasField("dim_value") else named_size(size.dim_param)
        for size in tensor.shape.dim
    ]
    dtype = tensor.elem_type and onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type).name
    return {"dtype": dtype or None, "shape": sizes if tensor.HasField("shape") else None}


def with_weights(path: Path) -> bytes:
    """The corpus leaves out large weights, which some peers read. Zeros stand in for them."""
    model = onnx.load(path, load_external_data=False)
    for weight in model.graph.initializer:
        if weight.data_location == onnx.TensorProto.EXTERNAL:
            dtype = onnx.helper.tensor_dtype_to_np_dtype(weight.data_type)
            weight.CopyFrom(onnx.numpy_helper.from_array(np.zeros(weight.dims, dtype), weight.name))
    return bytes(model.SerializeToString())


def write_shapes(peer: Peer, model: Path, folder: Path) -> None:
    """Runs in a process of its own, which writes nothing if the peer fails or is too slow."""
    resource.setrlimit(resource.RLIMIT_CPU, (PATIENCE, PATIENCE))
    os.chdir(folder)  # Where onnxruntime's tool gives up, it saves the model here.
    annotated = peer(with_weights(model))
    assert isinstance(annotated, bytes)
    graph = onnx.load_from_string(annotated).graph
    tensors = {v.name: described(v.type.tensor_type) for v in [*graph.output, *graph.value_info]}
    (folder / model.name).write_text(json.dumps({"tensors": tensors}))


def score(peer: Peer, corpus: Path, folder: Path) -> None:
    for model in sorted(corpus.glob("models/*.onnx")):
        process = multiprocessing.Process(target=write_shapes, args=(peer, model, folder))
        process.start()
        process.join()
    scorer = [sys.executable, str(corpus / "tools" / "score_models.py"), str(corpus / "models")]
    subprocess.run([*scorer, "--run", f'cat "{folder}/$(basename {{}})"'], check=True)


if __name__ == "__main__":
    for title, chosen in PEERS.items():
        print(title, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            score(chosen, Path(sys.argv[1]).resolve(), Path(scratch))
