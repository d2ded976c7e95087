"""Runs a node on several fillings of its inputs, and describes what the runs have in common."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from recorder.case import Answer, Node
from recorder.dice import MAX_CONTENTS
from recorder.notation import data_text, type_text
from recorder.ort import model


def session_options(libraries: Sequence[Path]) -> Any:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.log_severity_level = 4
    for library in libraries:
        options.register_custom_ops_library(str(library.resolve()))
    return options


def _message(error: Exception) -> str:
    """The kernel's own words and failed condition, without status codes and C++ signatures."""
    text = str(error).rpartition("Status Message:")[2].rpartition("InferenceError]")[2]
    condition, _, words = text.rpartition(" was false.")
    if not condition:
        words = words.rpartition(" : ")[2]
    parts = words.split() + condition.split()[-6:]
    return " ".join(part for part in parts if "::" not in part and not part.startswith("/"))


def _common_shape(shapes: Sequence[Sequence[int]]) -> str:
    if len({len(shape) for shape in shapes}) != 1:
        return "*"
    sizes = (str(axis[0]) if len(set(axis)) == 1 else "*" for axis in zip(*shapes, strict=True))
    return "[" + ",".join(sizes) + "]"


def _shape(result: Any) -> Sequence[int]:
    return list(result.shape() if callable(result.shape) else result.shape)


def _describe(dtype: str, results: Sequence[Any], with_contents: bool) -> str:
    """One output, from its result in each run."""
    if any(result is None for result in results):
        return type_text(dtype, "*") if dtype.startswith("optional") else "*"
    if "map(" in dtype:
        return type_text(dtype, "[]")
    if "seq(" in dtype:
        lengths = {len(result) for result in results}
        shape = _common_shape([_shape(item) for result in results for item in result])
        return type_text(dtype, shape, lengths.pop() if len(lengths) == 1 else None)
    text = type_text(dtype, _common_shape([_shape(result) for result in results]))
    first = results[0]
    if with_contents and dtype in ("int32", "int64", "bool") and 0 < first.size <= MAX_CONTENTS:
        text += "=" + data_text(first.flatten().tolist(), first.shape, dtype)
    return text


def _run(session: Any, feeds: dict[str, Any], through_numpy: bool) -> list[Any]:
    if through_numpy:
        return list(session.run(None, feeds))
    values = {
        name: onnxruntime.OrtValue.ortvalue_from_numpy(array) for name, array in feeds.items()
    }
    return list(session.run_with_ort_values(None, values))


def execute(node: Node, serialized: bytes, options: Any, with_contents: bool) -> Answer:
    try:
        session = onnxruntime.InferenceSession(
            serialized, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # onnxruntime's exceptions have no common base
        return Answer(False, _message(error))
    types = [model.type_name(output.type) for output in session.get_outputs()]
    through_numpy = all(map(model.is_numpy_type, types))
    random = np.random.default_rng(0)
    runs: list[list[Any]] = []
    refusal = ""
    for tried, fill in enumerate(model.FILLS if session.get_inputs() else model.FILLS[:1]):
        if tried == 2 and not runs:  # neither ones nor zeros ran, so the shapes are at fault
            break
        try:
            runs.append(_run(session, model.feeds(node, fill, random), through_numpy))
        except Exception as error:
            refusal = _message(error)
    if not runs:
        return Answer(False, refusal)
    outputs = zip(types, zip(*runs, strict=True), strict=True)
    with_contents = with_contents and through_numpy
    return Answer(True, ";".join(_describe(*output, with_contents) for output in outputs))
