"""Runs one ATen op on made-up data."""

import contextlib
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch

from recorder.case import GAP, LIST, Answer, DType, Node, Tensor, Value
from recorder.pytorch.schemas import kind_of, may_be_none, overload
from recorder.pytorch.truth import is_promised

#: Gives the flat elements of a tensor from their positions.
Filling = Callable[[Any], Any]

# The first is a valid index into anything, and is also the one that a search runs on.
FILLINGS: tuple[Filling, ...] = (
    lambda at: at * 0,
    lambda at: at * 0 + 1,
    lambda at: at % 2,
    lambda at: at * at % 3,
    lambda at: at,
    lambda at: at + 200,
)
SIZE = re.compile(r"(?<=[\[,])\d+(?=[,\]])")


def _make(tensor: Tensor | None, filling: Filling, device: str) -> Any:
    if tensor is None or tensor == GAP:
        return None
    if tensor.dtype == LIST:
        return [_make(item, filling, device) for item in tensor.held]
    shape, dtype = tensor.shape or (), getattr(torch, tensor.dtype)
    if device != "cpu":
        return torch.empty(shape, dtype=dtype, device=device)
    data = filling(torch.arange(math.prod(shape))).reshape(shape)
    if filling is FILLINGS[0] and (dtype.is_floating_point or dtype.is_complex):
        # These pass for probabilities, and a square matrix is positive definite.
        data = 0.25 + (torch.eye(*shape[-2:]) / 2 if len(shape) > 1 else 0) + data
    return data.to(dtype)


def _value(value: Value) -> Any:
    return getattr(torch, value) if isinstance(value, DType) else value


def call(node: Node, filling: Filling = FILLINGS[0], device: str = "cpu") -> list[str]:
    """The op's results in the notation. It raises what the op raises."""
    op, inputs = overload(node.op), iter(node.inputs)
    arguments: dict[str, Any] = {}
    for argument in op._schema.arguments:
        if "Tensor" in kind_of(argument):
            arguments[argument.name] = _make(next(inputs, None), filling, device)
        elif argument.name in node.attrs:
            arguments[argument.name] = _value(node.attrs[argument.name])
        elif argument.name == "device":
            arguments["device"] = torch.device(device)
        elif not argument.has_default_value() and may_be_none(argument):
            arguments[argument.name] = None
    with torch.no_grad():
        results = op(**arguments)
    count = len(op._schema.returns)
    texts = [_text(result) for result in ([results] if count == 1 else results or ())]
    return [text if is_promised(node, at) else "*" for at, text in enumerate(texts)]


def _text(result: Any) -> str:
    if result is None:
        return "_"
    if isinstance(result, list | tuple):
        return f"list({','.join(map(_text, result))})"
    if isinstance(result, torch.Tensor):
        if result.layout != torch.strided or result.is_quantized or result.is_nested:
            raise NotImplementedError("only dense tensors are recorded")
        sizes = ",".join(map(str, result.shape))
        return f"{str(result.dtype).removeprefix('torch.')}[{sizes}]"
    return {bool: "bool", int: "int64", float: "float64", complex: "complex128"}[
        type(result)
    ] + "[]"


def try_once(node: Node) -> Answer:
    try:
        return Answer(True, ";".join(call(node)))
    except Exception as error:  # PyTorch's errors have no common base
        return Answer(False, str(error).strip().partition("\n")[0], binding_words=False)


def settle(node: Node) -> Answer:
    """What holds whatever the data is, and on the meta device too.

    Some kernels check little and run on nonsense, which their meta kernels mostly refuse.
    """
    runs = [call(node)]
    for filling in FILLINGS[1:]:
        with contextlib.suppress(Exception):
            runs.append(call(node, filling))
    outputs = [_common(texts) for texts in zip(*runs, strict=True)]
    if "" in outputs:
        return Answer(False, "the rank or the number of results depends on data")
    try:
        meta = call(node, device="meta")
    except Exception as error:
        needs_data = isinstance(error, NotImplementedError) or "meta" in str(error).lower()
        return Answer(needs_data, ";".join(outputs))
    agreed = [ours if ours == theirs else "*" for ours, theirs in zip(outputs, meta, strict=True)]
    return Answer(agreed[:1] != ["*"], ";".join(agreed))


def _common(texts: Sequence[str]) -> str:
    """With `*` for each size that differs, or empty if more than sizes does."""
    if len({SIZE.sub("", text) for text in texts}) > 1:
        return ""
    columns = zip(*map(SIZE.findall, texts), strict=True)
    sizes = iter([column[0] if len(set(column)) == 1 else "*" for column in columns])
    return SIZE.sub(lambda _: next(sizes), texts[0])
