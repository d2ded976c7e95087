"""Turns a node into an ONNX model of its own, and into data to run it on."""

import math
import re
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from recorder.case import Dims, DType, Node, Tensor, TypeOf, Value
from recorder.drafting import can_be_constant
from recorder.reader import read_tensor

IR_VERSION = 10
RENAMED = {"float": "float32", "double": "float64"}
CODES: dict[str, int] = {
    RENAMED.get(name.lower(), name.lower()): code
    for name, code in onnx.TensorProto.DataType.items()
}
FILLS = ("ones", "zeros", "few", "many")
WORDS = ("a", "b", "c", "a b", "b a c", "", "d,e f", "ab")


def type_name(text: str) -> str:
    """From onnxruntime's "seq(tensor(float))" to "seq(float32)"."""
    text = re.sub(r"\btensor\((\w+)\)", r"\1", text.replace(" ", ""))
    return re.sub(r"\w+", lambda word: RENAMED.get(word[0], word[0]), text)


def element_type(dtype: str) -> str:
    return re.split(r"[(,]", dtype.rstrip(")"))[-1]


def is_numpy_type(dtype: str) -> bool:
    return can_be_constant(element_type(dtype))


def _type_proto(dtype: str, shape: Dims | None) -> onnx.TypeProto:
    container, _, inner = dtype.removesuffix(")").partition("(")
    if container == "seq":
        return helper.make_sequence_type_proto(_type_proto(inner, shape))
    if container == "optional":
        return helper.make_optional_type_proto(_type_proto(inner, shape))
    if container == "map":
        key, _, value = inner.partition(",")
        return helper.make_map_type_proto(CODES[key], _type_proto(value, ()))
    return helper.make_tensor_type_proto(CODES[dtype], shape)


def _array(values: Any, dtype: str, shape: Dims) -> Any:
    return np.array(values, dtype=object if dtype == "string" else dtype).reshape(shape)


def _tensor_proto(tensor: Tensor, name: str) -> onnx.TensorProto:
    shape = tensor.shape or ()
    if tensor.data is not None:
        return numpy_helper.from_array(_array(tensor.data, tensor.dtype, shape), name)
    numpy_type = helper.tensor_dtype_to_np_dtype(CODES[tensor.dtype])
    return numpy_helper.from_array(np.ones(shape, dtype=numpy_type), name)


def _attribute(name: str, value: Value, kind: str) -> onnx.AttributeProto:
    if isinstance(value, Tensor):
        return helper.make_attribute(name, _tensor_proto(value, name))
    if isinstance(value, TypeOf):
        described = read_tensor(value)
        return helper.make_attribute(name, _type_proto(described.dtype, described.shape))
    if isinstance(value, DType):
        return helper.make_attribute(name, CODES[value])
    code = {"list(int)": "INTS", "list(float)": "FLOATS", "list(string)": "STRINGS"}.get(kind)
    if code is not None:
        return helper.make_attribute(name, value, attr_type=getattr(onnx.AttributeProto, code))
    return helper.make_attribute(name, float(str(value)) if kind == "float" else value)


def is_fed(tensor: Tensor) -> bool:
    """The others are initializers: given contents, and types that numpy cannot pass."""
    return tensor.data is None and is_numpy_type(tensor.dtype)


def build(
    node: Node,
    kinds: dict[str, str],
    outputs: int,
    opsets: dict[str, int],
    declared: bool,
    domain: str,
) -> bytes:
    """Unless the inputs' shapes are `declared`, it is left to the kernel to check them."""
    model = onnx.ModelProto(ir_version=IR_VERSION)
    for name, version in {**opsets, domain: node.version or 1}.items():
        model.opset_import.add(domain=name, version=version)
    graph = model.graph
    graph.name = "recorded"
    proto = graph.node.add(op_type=node.op, domain=domain)
    proto.attribute.extend(_attribute(k, v, kinds[k]) for k, v in node.attrs.items())
    for index, tensor in enumerate(node.inputs):
        name = "" if tensor is None else f"i{index}"
        proto.input.append(name)
        if tensor is not None and is_fed(tensor):
            shape = tensor.shape if declared else None
            graph.input.add(name=name, type=_type_proto(tensor.dtype, shape))
        elif tensor is not None:
            graph.initializer.append(_tensor_proto(tensor, name))
    for index in range(outputs):
        proto.output.append(f"o{index}")
        graph.output.add(name=f"o{index}")
    return bytes(model.SerializeToString())


def _filled(dtype: str, shape: Dims, fill: str, random: np.random.Generator) -> Any:
    count = math.prod(shape)
    if fill in ("ones", "zeros"):
        numbers = np.full(count, int(fill == "ones"))
    else:
        numbers = random.integers(0, 2 if fill == "few" or dtype == "bool" else 100, count)
    values = [WORDS[number % len(WORDS)] for number in numbers] if dtype == "string" else numbers
    return _array(values, dtype, shape)


def _feed(tensor: Tensor, fill: str, random: np.random.Generator) -> Any:
    dtype = element_type(tensor.dtype)
    if tensor.dtype.startswith("map("):
        count = 1 + FILLS.index(fill)
        keys = WORDS[:count] if tensor.dtype.startswith("map(string") else range(count)
        return dict(zip(keys, _filled(dtype, (count,), fill, random).tolist(), strict=True))
    if tensor.length is not None:
        return [_filled(dtype, tensor.shape or (), fill, random) for _ in range(tensor.length)]
    return _filled(dtype, tensor.shape or (), fill, random)


def feeds(node: Node, fill: str, random: np.random.Generator) -> dict[str, Any]:
    return {
        f"i{index}": _feed(tensor, fill, random)
        for index, tensor in enumerate(node.inputs)
        if tensor is not None and is_fed(tensor)
    }
