"""Stands in for `onnx.shape_inference`: `from dimly import onnx as shape_inference`."""

import functools
import os
import sys
from typing import TYPE_CHECKING

from ._errors import Error
from ._models import Model, ModelInference, Path
from ._registry import Registry, default_registry

if TYPE_CHECKING:
    from onnx import ModelProto

__all__ = ["InferenceError", "infer_shapes", "infer_shapes_path"]


class InferenceError(Error):
    """A model that cannot run. If onnx is imported, its own `InferenceError` catches this too."""


def infer_shapes(
    model: "ModelProto | bytes",
    check_type: bool = False,
    strict_mode: bool = False,
    data_prop: bool = False,
    *,
    registry: Registry | None = None,
) -> "ModelProto":
    """A copy of the model with the inferred types in its `value_info` and outputs.

    With `check_type` or `strict_mode`, a node that cannot run raises `InferenceError`; with
    `strict_mode`, so does a declared type that is wrong. `data_prop` changes nothing, since
    contents are always followed. `registry` brings rules for custom ops.
    """
    from onnx import ModelProto

    if isinstance(model, str | os.PathLike):
        raise TypeError(
            "infer_shapes takes a ModelProto or bytes; for a path, use infer_shapes_path"
        )
    inferred = ModelProto()
    inferred.ParseFromString(_infer(model, check_type, strict_mode, registry).annotated())
    return inferred


def infer_shapes_path(
    model_path: Path,
    output_path: Path = "",
    check_type: bool = False,
    strict_mode: bool = False,
    data_prop: bool = False,
    *,
    registry: Registry | None = None,
) -> None:
    """The same from file to file, in place without an `output_path`. It does not need onnx."""
    if not isinstance(model_path, str | os.PathLike):
        raise TypeError("infer_shapes_path takes a path; for a ModelProto, use infer_shapes")
    _infer(model_path, check_type, strict_mode, registry).write(output_path or model_path)


def _infer(
    model: Model, check_type: bool, strict_mode: bool, registry: Registry | None
) -> ModelInference:
    inference = (registry or default_registry()).infer_model(model, use_defaults=True)
    if check_type or strict_mode:
        faults = [
            problem
            for problem in inference.problems
            if problem.is_error or (strict_mode and problem.kind == "stale_annotation")
        ]
        if faults:
            error = _error_class("onnx" in sys.modules)("\n".join(map(str, faults)))
            vars(error).update(vars(faults[0].error))
            raise error
    return inference


@functools.cache
def _error_class(has_onnx: bool) -> type[InferenceError]:
    if not has_onnx:
        return InferenceError
    from onnx import shape_inference

    bases = (InferenceError, shape_inference.InferenceError)
    return type("InferenceError", bases, {"__module__": __name__})
