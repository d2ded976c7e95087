"""Prints nodes and answers in the notation of *.infer files."""

import json
import math
import re
import textwrap
from collections.abc import Iterable, Sequence

from recorder.case import (
    GAP,
    LIST,
    Answer,
    Case,
    Dims,
    DType,
    Element,
    Func,
    Node,
    Shape,
    Tensor,
    TypeOf,
    Value,
)

MAX_REMARK = 100  # characters


def shape_text(dims: Dims | None) -> str:
    if dims is None:
        return "?"
    return "[" + ",".join("?" if size < 0 else str(size) for size in dims) + "]"


def element_text(element: Element, dtype: str) -> str:
    if dtype == "string":
        return json.dumps(str(element), ensure_ascii=False)
    if dtype == "bool":
        return "true" if element else "false"
    return repr(float(element)) if "float" in dtype else str(int(element))


def data_text(data: Sequence[Element], shape: Dims, dtype: str) -> str:
    if not data:
        return "[]"
    if not shape:
        return element_text(data[0], dtype)
    step = math.prod(shape[1:])
    rows = (data_text(data[i * step : (i + 1) * step], shape[1:], dtype) for i in range(shape[0]))
    return "[" + ",".join(rows) + "]"


def type_text(dtype: str, shape: str, length: int | None = None) -> str:
    """Puts the shape inside any containers: "seq(float32)" becomes "seq(float32[2],3)"."""
    head = dtype.rstrip(")")
    count = "" if length is None else f",{length}"
    return head + shape + count + dtype[len(head) :]


def tensor_text(tensor: Tensor | None) -> str:
    if tensor is None or tensor == GAP:
        return "_"
    if tensor.dtype == LIST:
        return f"list({','.join(map(tensor_text, tensor.held))})"
    text = type_text(tensor.dtype, shape_text(tensor.shape), tensor.length)
    if tensor.held:
        text += "<" + ",".join(map(tensor_text, tensor.held)) + ">"
    if tensor.data is not None and tensor.shape is not None:
        text += "=" + data_text(tensor.data, tensor.shape, tensor.dtype)
    return text


def value_text(value: Value) -> str:
    match value:
        case list():
            return "[" + ",".join(map(value_text, value)) + "]"
        case Shape():
            return f"shape({shape_text(value.dims)})"
        case Tensor():
            return f"tensor({tensor_text(value)})"
        case DType():
            return str(value)
        case TypeOf():
            return f"type({value})"
        case Func():
            return f"func({element_text(value, 'string')})"
        case str():
            return element_text(value, "string")
        case bool():
            return element_text(value, "bool")
    return repr(value)


def op_line(node: Node) -> str:
    is_plain = re.fullmatch(r"[\w.-]*", node.pack, re.ASCII)
    text = f"op {node.pack if is_plain else element_text(node.pack, 'string')}.{node.op}"
    if node.version is not None:
        text += f"@{node.version}"
    if node.attrs:
        text += "(" + ", ".join(f"{k}={value_text(v)}" for k, v in node.attrs.items()) + ")"
    return text if node.outputs is None else f"{text} outputs {node.outputs}"


def expectation_text(answer: Answer) -> str:
    if answer.ok:
        return answer.text
    if answer.binding_words:
        return "error " + element_text(answer.text, "string")
    return "error  # " + textwrap.shorten(answer.text, MAX_REMARK, placeholder=" ...")


def case_line(node: Node, answer: Answer) -> str:
    return f"{';'.join(map(tensor_text, node.inputs))} -> {expectation_text(answer)}".strip()


def test_text(name: str, cases: Iterable[Case]) -> str:
    """One op's cases, with those that share their attributes under one `op` line."""
    groups: dict[str, dict[str, None]] = {}
    for node, answer in cases:
        groups.setdefault(op_line(node), {})[case_line(node, answer)] = None
    lines = [line for head, group in groups.items() for line in (head, *group)]
    return "\n".join(["", f"test {name}", *lines, ""])
