"""Other tools' shape inference, each from a model's bytes to the annotated bytes."""

import logging
from collections.abc import Callable

import onnx
import onnx_ir
from onnx_shape_inference import infer_symbolic_shapes
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

from bench.meters import best_call

Peer = Callable[[bytes], object]

logging.disable(logging.CRITICAL)


def native(model: bytes) -> object:
    """The C++ entry point itself: `onnx.shape_inference` would go on to parse the result."""
    check_type, strict, propagate_data = False, False, True
    infer = onnx.onnx_cpp2py_export.shape_inference.infer_shapes
    return infer(model, check_type, strict, propagate_data)


def _onnxruntime(model: bytes) -> object:
    parsed = onnx.load_from_string(model)
    return SymbolicShapeInference.infer_shapes(parsed, auto_merge=True).SerializeToString()


def _onnx_shape_inference(model: bytes) -> object:
    parsed = onnx_ir.from_proto(onnx.load_from_string(model))
    inferred = infer_symbolic_shapes(parsed, warn_on_missing=False)
    return onnx_ir.to_proto(inferred).SerializeToString()


SYMBOLIC: dict[str, Peer] = {
    "onnxruntime's symbolic_shape_infer": _onnxruntime,
    "onnx-shape-inference": _onnx_shape_inference,
}


def time_of(peer: Peer, model: bytes, budget: float) -> float | None:
    """None if the peer gives up. Its first run, which fills its caches, is not counted."""
    try:
        peer(model)
    except Exception:  # They fail in many ways, down to a bare `assert`.
        return None
    return best_call(lambda: peer(model), budget)
