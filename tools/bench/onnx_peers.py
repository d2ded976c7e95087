"""Other tools' shape inference, each from a model's bytes to the annotated bytes."""

import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import onnx
import onnx_ir
from onnx_shape_inference import infer_symbolic_shapes
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

from bench.meters import best_call

Peer = Callable[[bytes], object]
# Seconds of CPU time. A symbolic peer can spend many minutes on one model.
PATIENCE = 3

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


class _TooSlow(BaseException):
    """Not an `Exception`, which the peers would catch and go on."""


def _interrupt(*_: object) -> None:
    raise _TooSlow


@contextmanager
def _patience() -> Iterator[None]:
    signal.signal(signal.SIGPROF, _interrupt)
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def time_of(peer: Peer, model: bytes, budget: float) -> float | None:
    """None if the peer fails or is too slow. A first run fills its caches, and is not timed."""
    try:
        with _patience():
            peer(model)
    except (_TooSlow, Exception):  # They fail in many ways, down to a bare `assert`.
        return None
    return best_call(lambda: peer(model), budget)
