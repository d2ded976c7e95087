"""Signatures from the schemas of ATen's overloads."""

import re
from typing import Any

import torch

from recorder.case import GAP, LIST, DType, Node, Tensor, Value
from recorder.signature import HIDDEN, Attr, Draft, Param, Signature

FLOATS = ("float32", "float32", "float32", "float64", "float16", "bfloat16")
INTEGERS = ("int64", "int32", "int16", "int8", "uint8", "bool")
DTYPES = tuple(map(DType, (*FLOATS, "complex64", "complex128", *INTEGERS)))
KINDS = {"int": "int", "SymInt": "int", "float": "float", "bool": "bool", "str": "string"}
KINDS |= {"number": "number", "ScalarType": "type"}
# No shape depends on these, so they keep their defaults.
INERT = ("layout", "device", "pin_memory", "memory_format", "generator", "non_blocking")
NUMBERS: tuple[Value, ...] = (1, 2, 3, 0, -1, 0.5, 2.0, 4.5, True)
WORDS: dict[str, tuple[Value, ...]] = {
    "UPLO": ("L", "U"),
    "approximate": ("none", "tanh"),
    "driver": ("gelsy", "gelsd"),
    "indexing": ("ij", "xy"),
    "interpolation": ("linear", "lower", "nearest"),
    "mode": ("constant", "reflect", "replicate", "circular", "reduced", "complete", "r"),
    "norm": ("forward", "backward", "ortho"),
    "ord": ("fro", "nuc"),
    "p": ("fro", "nuc"),
    "pad_mode": ("constant", "reflect"),
    "padding": ("same", "valid"),
    "reduce": ("sum", "mean", "prod", "amax", "add", "multiply"),
    "rounding_mode": ("floor", "trunc"),
    "side": ("left", "right"),
}
# Integers that stand for one of three things.
CODES = ("reduction", "mode", "interpolation_mode", "padding_mode", "normalization")
# The inputs that seldom have the type of the others.
SPECIAL = re.compile(
    r"(\w+_)?(index|indices|offsets|lengths|mask|repeats|pivots)|condition|target|sorter|end|start"
)
SPECIAL_DTYPES = tuple(map(DType, ("int64", "int64", "int64", "int32", "bool", "float32")))


def overload(op: str) -> Any:
    name, _, variant = op.partition(".")
    return getattr(getattr(torch.ops.aten, name), variant or "default")


def kind_of(argument: Any) -> str:
    """Such as `Tensor`, `int` or `List[Tensor]`, whether or not it or its items may be None."""
    words: list[str] = re.findall(r"\w+", str(argument.real_type))
    return f"List[{words[-1]}]" if "List" in words else words[-1]


def may_be_none(argument: Any) -> bool:
    return str(argument.real_type).startswith("Optional[")


def all_ops() -> list[str]:
    names = [name.partition("::") for name in torch._C._dispatch_get_all_op_names()]
    return sorted(op for space, _, op in names if space == "aten" and signature_of(op, False))


class AtenSignature(Signature):
    """A list of tensors is many inputs to the search, and one in a case."""

    def node(self, draft: Draft) -> Node:
        inputs: list[Tensor | None] = []
        for index, param in enumerate(self.params):
            group = [tensor for slot, tensor in draft.inputs.items() if slot[0] == index]
            items = tuple(GAP if tensor is None else tensor for tensor in group)
            inputs.append(Tensor((), held=items, dtype=LIST) if param.counted_by else group[0])
        while inputs and inputs[-1] is None:
            inputs.pop()
        return super().node(draft)._replace(inputs=tuple(inputs))

    def adopt(self, node: Node) -> Draft:
        flat: list[Tensor | None] = []
        counts: dict[str, Value] = {}
        for param, tensor in zip(
            self.params, [*node.inputs, *[None] * len(self.params)], strict=False
        ):
            items = tensor.held if tensor is not None and tensor.dtype == LIST else (tensor,)
            flat += [
                None if item == GAP else item for item in items[: None if param.counted_by else 1]
            ]
            if param.counted_by:
                counts[param.counted_by] = len(items)
        return super().adopt(node._replace(attrs=node.attrs | counts, inputs=tuple(flat)))


def signature_of(op: str, mixes_types: bool) -> AtenSignature | None:
    """None if the op needs an argument that a case cannot state."""
    signature = AtenSignature("aten", op, [], {})
    try:
        arguments = overload(op)._schema.arguments
    except (AttributeError, RuntimeError):
        return None
    for argument in arguments:
        is_needed = not argument.has_default_value() and not may_be_none(argument)
        if "Tensor" in kind_of(argument):
            _add_input(signature, argument, mixes_types)
        elif argument.name not in INERT and (attr := _attr(argument, is_needed)):
            signature.attrs[attr.name] = attr
        elif is_needed:
            return None
    return signature


def _add_input(signature: Signature, argument: Any, mixes_types: bool) -> None:
    name, is_list = argument.name, kind_of(argument).startswith("List")
    is_special = SPECIAL.fullmatch(name) is not None
    typed_by = HIDDEN + (name if is_special or mixes_types else "T")
    signature.attrs[typed_by] = Attr(
        typed_by, "type", True, None, SPECIAL_DTYPES if is_special else DTYPES
    )
    counted_by = f"{HIDDEN}len({name})" if is_list else ""
    if is_list:
        signature.attrs[counted_by] = Attr(counted_by, "int", True, None, (1, 2, 2, 3, 4), 1)
    is_optional = "Optional[Tensor]" in str(argument.real_type)
    signature.params.append(Param(name, "", typed_by, counted_by, is_optional))


def _attr(argument: Any, is_needed: bool) -> Attr | None:
    whole = kind_of(argument)
    kind = KINDS.get(whole.removeprefix("List[").removesuffix("]"))
    if kind is None:
        return None
    choices = {
        "number": NUMBERS,
        "type": DTYPES,
        "string": WORDS.get(argument.name, ()),
        "int": (0, 1, 2) if argument.name in CODES else (),
    }.get(kind, ())
    if whole.startswith("List"):
        return Attr(argument.name, f"list({kind})", is_needed, None, choices, argument.N)
    default = argument.default_value if isinstance(argument.default_value, int | str) else None
    return Attr(argument.name, kind, is_needed, default, choices)
