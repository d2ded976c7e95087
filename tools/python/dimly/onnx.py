"""Stands in for `onnx.shape_inference`: `from dimly import onnx as shape_inference`."""

import contextlib
import functools
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._errors import KINDS, Error, RejectedError
from ._models import Model, ModelInference, Path, model_source
from ._onnx_nodes import dims_of, forget_other_names
from ._registry import Registry, default_registry
from ._schemas import register_schema

if TYPE_CHECKING:
    from onnx import (
        AttributeProto,
        FunctionProto,
        ModelProto,
        NodeProto,
        OperatorSetIdProto,
        SparseTensorProto,
        TensorProto,
        TypeProto,
    )
    from onnx.defs import OpSchema

__all__ = [
    "InferenceError",
    "infer_function_output_types",
    "infer_node_outputs",
    "infer_shapes",
    "infer_shapes_path",
    "register_schema",
]


class InferenceError(Error):
    """Any failure of this module's functions.

    What is raised is also of the class of its cause, such as `MalformedError`. If onnx is imported,
    its own `InferenceError` and `ValidationError` catch it too.
    """

    _cause: type[Error] | None = None

    def __reduce__(self) -> str | tuple[Any, ...]:
        # The class that is raised is made at run time, so pickle cannot find it by its name.
        if self._cause is None:
            return super().__reduce__()
        return _inference_error, (self._cause, self.args), vars(self)


def infer_shapes(
    model: "ModelProto | bytes",
    check_type: bool = False,
    strict_mode: bool = False,
    data_prop: bool = False,
    *,
    registry: Registry | None = None,
    assume: bool = True,
) -> "ModelProto":
    """A copy of the model with the inferred types in its `value_info` and outputs.

    With `check_type` or `strict_mode`, a node that cannot run raises `InferenceError`; with
    `strict_mode`, so does a declared type that cannot be right. `data_prop` changes nothing, since
    contents are always followed. `registry` brings rules for custom ops. Without `assume`, only
    what holds without any assumption is written.
    """
    from onnx import ModelProto

    if not isinstance(model, ModelProto | bytes | bytearray | memoryview):
        raise TypeError(
            f"infer_shapes only accepts ModelProto or bytes, incorrect type: {type(model)}."
            " For Model paths (str or os.PathLike), use infer_shapes_path()."
        )
    source, _ = model_source(model)
    with _as_inference_errors():
        inference = _infer(source, registry, assume)
        if _needs_schemas(inference):
            source = _infer_by_schemas(source, check_type, strict_mode, data_prop)
            inference = _infer(source, registry, assume)
        _check(inference, check_type, strict_mode)
        inferred: ModelProto = ModelProto.FromString(inference.annotated())
    return inferred


def infer_shapes_path(
    model_path: Path,
    output_path: Path = "",
    check_type: bool = False,
    strict_mode: bool = False,
    data_prop: bool = False,
    *,
    registry: Registry | None = None,
    assume: bool = True,
) -> None:
    """The same from file to file, in place without an `output_path`. It does not need onnx."""
    if not isinstance(model_path, str | os.PathLike):
        raise TypeError("infer_shapes_path takes a path; for a ModelProto, use infer_shapes")
    output = os.fspath(output_path) or model_path
    with _as_inference_errors():
        inference = _infer(model_path, registry, assume)
        _check(inference, check_type, strict_mode)
        inference.write(output)


def infer_node_outputs(
    schema: "OpSchema",
    node: "NodeProto",
    input_types: "Mapping[str, TypeProto]",
    input_data: "Mapping[str, TensorProto] | None" = None,
    input_sparse_data: "Mapping[str, SparseTensorProto] | None" = None,
    opset_imports: "Sequence[OperatorSetIdProto] | None" = None,
    ir_version: int | None = None,
    *,
    registry: Registry | None = None,
) -> "dict[str, TypeProto]":
    """The types of one node's outputs by name, at the version of `schema`.

    `input_types` also has the values that its subgraphs see. `ir_version` changes nothing.
    """
    from onnx import ModelProto

    for name in node.input:
        if name and name not in input_types:
            raise KeyError(name)
    model = ModelProto(opset_import=opset_imports)
    if all(opset.domain != schema.domain for opset in model.opset_import):
        model.opset_import.add(domain=schema.domain, version=schema.since_version)
    graph = model.graph
    graph.node.append(node)
    graph.node[0].domain, graph.node[0].op_type = schema.domain, schema.name
    for name, type_ in input_types.items():
        if name in node.input and input_data and name in input_data:
            graph.initializer.append(input_data[name])
            graph.initializer[-1].name = name
        elif name in node.input and input_sparse_data and name in input_sparse_data:
            graph.sparse_initializer.append(input_sparse_data[name])
            graph.sparse_initializer[-1].values.name = name
        elif name not in node.output:
            graph.input.add(name=name, type=type_)
    names = [name for name in node.output if name]
    found = zip(names, _output_types(model, names, registry), strict=True)
    return {name: type_ for name, type_ in found if type_.WhichOneof("value")}


def infer_function_output_types(
    function: "FunctionProto",
    input_types: "Sequence[TypeProto]",
    attributes: "Sequence[AttributeProto]",
    *,
    registry: Registry | None = None,
) -> "list[TypeProto]":
    """The types of a function's outputs. An empty `TypeProto` leaves an input out."""
    from onnx import ModelProto

    model = ModelProto(opset_import=function.opset_import, functions=[function])
    # A domain of its own keeps the function from hiding an op that it calls.
    model.functions[0].domain = "dimly.called"
    model.opset_import.add(domain="dimly.called", version=1)
    call = model.graph.node.add(
        op_type=function.name,
        domain="dimly.called",
        output=[f"output {at}" for at in range(len(function.output))],
        attribute=attributes,
    )
    model.functions[0].ClearField("overload")
    for name, type_ in zip(function.input, input_types, strict=False):
        is_given = type_.WhichOneof("value") is not None
        call.input.append(name if is_given else "")
        if is_given:
            model.graph.input.add(name=name, type=type_)
    return _output_types(model, call.output, registry)


def _output_types(
    model: "ModelProto", names: Iterable[str], registry: Registry | None
) -> "list[TypeProto]":
    """These types outlive the model, so they get no assumption and no name that only it knows."""
    model.ir_version = 8
    for name in names:
        model.graph.output.add(name=name)
    outputs = infer_shapes(model, strict_mode=True, registry=registry, assume=False).graph.output
    types = [output.type for output in outputs]
    forget_other_names(types, (dim for value in model.graph.input for dim in dims_of(value.type)))
    return types


def _infer(model: Model, registry: Registry | None, assume: bool) -> ModelInference:
    return (registry or default_registry()).infer_model(
        model, assume=assume, assume_defaults=True, trust_annotations=True, partial=True
    )


def _needs_schemas(inference: ModelInference) -> bool:
    """Whether the program has registered a schema with onnx for an op that has no rule."""
    from onnx import defs

    lacking = [problem.op for problem in inference.problems if problem.kind == "no_rule"]
    types = {re.split(r"[@(]", op)[0].rpartition(".")[2] for op in lacking}
    return bool(types) and any(schema.name in types for schema in defs.get_all_schemas())


def _infer_by_schemas(model: bytes, *flags: bool) -> bytes:
    """Only onnx can run a schema's own inference. What it finds becomes annotations."""
    from onnx.onnx_cpp2py_export import shape_inference

    try:
        return shape_inference.infer_shapes(model, *flags)
    except shape_inference.InferenceError as cause:
        error = RejectedError(str(cause))
        error.message = str(cause)
        raise error from None


def _check(inference: ModelInference, check_type: bool, strict_mode: bool) -> None:
    if not check_type and not strict_mode:
        return
    faults = [problem for problem in inference.problems if problem.is_error]
    if strict_mode:
        faults += [problem for problem in inference.problems if problem.kind == "missing_opset"]
        faults += inference._refuted()
    if faults:
        faults[0].error.args = ("\n".join(map(str, faults)),)
        raise faults[0].error


@contextlib.contextmanager
def _as_inference_errors() -> Iterator[None]:
    try:
        yield
    except Error as cause:
        error = _inference_error(type(cause), cause.args)
        vars(error).update(vars(cause))
        raise error from None


def _inference_error(cause: type[Error], args: tuple[Any, ...]) -> InferenceError:
    return _error_class(KINDS.index(cause), "onnx" in sys.modules)(*args)


@functools.cache
def _error_class(kind: int, has_onnx: bool) -> type[InferenceError]:
    bases: tuple[type[Exception], ...] = (InferenceError, KINDS[kind])
    if has_onnx:
        from onnx import checker, shape_inference

        bases += (shape_inference.InferenceError, checker.ValidationError)
    return type("InferenceError", bases, {"__module__": __name__, "_cause": KINDS[kind]})
