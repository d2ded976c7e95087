"""Asks TensorFlow's shape functions."""

import base64
import re
import struct
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

from recorder.case import Answer, Case, Dims, DType, Func, Node, Shape, Tensor, Value
from recorder.signature import Attr, Param, Signature
from recorder.tf import shim
from recorder.worker import Worker

# Asked with different bytes beyond the ends of its buffers, a sound function answers the same.
MARGIN_BYTES = (0xA5, 0x00, 0x01)
MAX_MESSAGE = 300
# These need a serialized TPU configuration.
LEFT_OUT = ("LoadAllTPUEmbeddingParameters", "RetrieveAllTPUEmbeddingParameters")
BAD_SIZE = re.compile(r"-\d|\d{10}")
# Overflows, addresses, source lines, and complaints about the node rather than its shapes.
BAD_MESSAGE = re.compile(r"\d{10}|0x[0-9a-f]{6}|\.cc:\d|NodeDef|\{\{node|AttrValue|[^ -~]")
ENUM_NAMES = {"float16": "HALF", "float32": "FLOAT", "float64": "DOUBLE"}
TYPE_NAMES = {enum: name for name, enum in ENUM_NAMES.items()}
DATA_FIELDS = {"float32": "float", "float64": "double", "float16": "half", "int64": "int64"}
DATA_FIELDS |= {name: name for name in ("bool", "string", "uint32", "uint64")}


def _dtype(enum: str) -> DType:
    name = enum.removeprefix("DT_").removesuffix("_REF")
    return DType(TYPE_NAMES.get(name, name.lower().replace("_", "")))


def _enum(dtype: str) -> str:
    return "DT_" + ENUM_NAMES.get(dtype, dtype.upper().replace("FLOAT8", "FLOAT8_"))


def _from_json(message: dict[str, Any]) -> Value | None:
    """An AttrValue of the kinds that the search compares or chooses from."""
    readers = {"type": _dtype, "i": int, "s": lambda text: base64.b64decode(text).decode("latin1")}
    for field, read in readers.items():
        if field in message:
            return read(message[field])  # type: ignore[no-any-return,operator]
        if field in message.get("list", {}):
            return [read(item) for item in message["list"][field]]  # type: ignore[operator]
    return None


def _attr(message: dict[str, Any]) -> Attr:
    choices = _from_json(message.get("allowedValues", {}))
    return Attr(
        message["name"],
        message["type"],
        required="defaultValue" not in message,
        default=_from_json(message.get("defaultValue", {})),
        choices=tuple(choices) if isinstance(choices, list) else (),
        minimum=int(message.get("minimum", 0)) if message.get("hasMinimum") else None,
    )


def _param(message: dict[str, Any]) -> Param:
    return Param(
        message["name"],
        dtype=str(_dtype(message.get("type", ""))),
        typed_by=message.get("typeAttr") or message.get("typeListAttr", ""),
        counted_by=message.get("numberAttr", ""),
    )


def _shape_proto(dims: Dims | None) -> str:
    if dims is None:
        return "{unknown_rank:true}"
    return "{" + "".join(f"dim{{size:{size}}}" for size in dims) + "}"


def _tensor_proto(tensor: Tensor) -> str:
    data = tensor.data or ()
    if tensor.dtype == "float16":
        data = tuple(struct.unpack("H", struct.pack("e", element))[0] for element in data)
    values = f"{DATA_FIELDS.get(tensor.dtype, 'int')}_val:{_proto(list(data))}" if data else ""
    return f"{{dtype:{_enum(tensor.dtype)} tensor_shape{_shape_proto(tensor.shape)} {values}}}"


def _proto(value: Value) -> str:
    """The value in protobuf's text format."""
    match value:
        case DType():
            return _enum(value)
        case Func():
            return f"{{name:{_proto(str(value))}}}"
        case str():
            return '"' + "".join(f"\\{byte:03o}" for byte in value.encode()) + '"'
        case list():
            return "[" + ",".join(map(_proto, value)) + "]"
        case Shape():
            return _shape_proto(value.dims)
        case Tensor():
            return _tensor_proto(value)
    return str(value).lower()


def _sizes(dims: Dims | None) -> str:
    return "-1" if dims is None else " ".join(map(str, (len(dims), *dims)))


class TensorFlow:
    infers = True

    def __init__(self, pack: str, libraries: Sequence[Path]) -> None:
        self._pack = pack
        self._shim = shim.Shim()
        self._definitions = self._shim.ops()
        built_in = set(self._definitions) if libraries else set()
        for library in libraries:
            shim.load(library)
            self._definitions = self._shim.ops()
        self._ops = sorted(self._definitions.keys() - built_in - set(LEFT_OUT))
        self._signatures: dict[str, Signature] = {}
        self._worker = Worker[tuple[str, int], str](lambda request: self._shim.ask(*request))

    def header(self, seed: int) -> str:
        version = self._shim.version()
        return f"# The answers of TensorFlow {version}'s shape functions, for seed {seed}.\n"

    def ops(self) -> list[str]:
        return self._ops

    def signatures(self, op: str) -> list[Signature]:
        definition = self._definitions[op]
        params = [_param(message) for message in definition.get("inputArg", ())]
        attrs = {message["name"]: _attr(message) for message in definition.get("attr", ())}
        self._signatures[op] = Signature(self._pack, op, params, attrs)
        return [self._signatures[op]]

    def starters(self, op: str) -> list[Node]:
        return []

    def needs_contents(self, op: str, tensor: Tensor) -> bool:
        return False

    def ask(self, node: Node, margin_byte: int = MARGIN_BYTES[0]) -> Answer | None:
        reply = self._worker((self.question(node), margin_byte))
        if reply is None:
            return None
        status, wanted, text = (reply or "error\n\nmalformed NodeDef").split("\n", 2)
        return Answer(status == "ok", text, tuple(map(int, wanted.split())))

    def question(self, node: Node) -> str:
        """The node as question.hpp reads it."""
        attrs = self._signatures[node.op].attrs
        lines = [f"op {node.op}"]
        if node.version is not None:
            lines.append(f"version {node.version}")
        lines += [f"attr {k} {attrs[k].kind} {_proto(v)}" for k, v in node.attrs.items()]
        for tensor in filter(None, node.inputs):
            lines.append(f"input {_sizes(tensor.shape)}")
            if tensor.data is not None:
                lines.append(f"constant tensor {_tensor_proto(tensor)}")
            for held in tensor.held:
                lines.append(f"holds {_sizes(held.shape)} type {_enum(held.dtype or 'float32')}")
        return "\n".join(lines)

    def is_clear(self, node: Node, answer: Answer) -> bool:
        if not all(
            _is_allowed(self._signatures[node.op].attrs[k], v) for k, v in node.attrs.items()
        ):
            return False
        if answer.ok:
            return not BAD_SIZE.search(answer.text)
        return 0 < len(answer.text) <= MAX_MESSAGE and not BAD_MESSAGE.search(answer.text)

    def confirm(self, node: Node, answer: Answer, random: Random) -> Case | None:
        if any(self.ask(node, byte) != answer for byte in MARGIN_BYTES[1:]):
            return None
        if random.random() < 0.5:
            return self._without_implied_attrs(node), answer
        inputs = tuple(
            t and (t if t.data is not None else t._replace(dtype="")) for t in node.inputs
        )
        return node._replace(inputs=inputs), answer

    def _without_implied_attrs(self, node: Node) -> Node:
        """Leaves out the types and the count that the inputs tell."""
        signature = self._signatures[node.op]
        slots = signature.slots(node.attrs)
        implied = {signature.params[index].typed_by for index, _ in slots}
        lists = [
            param
            for param in signature.params
            if param.counted_by or isinstance(node.attrs.get(param.typed_by), list)
        ]
        if len(lists) == 1:
            implied.add(lists[0].counted_by)
        else:
            implied -= {param.typed_by for param in lists}
        return node._replace(attrs={k: v for k, v in node.attrs.items() if k not in implied})

    def rejections(self, nodes: Sequence[Node], tries: int, random: Random) -> list[Case]:
        return []

    def close(self) -> None:
        self._worker.close()


def _is_allowed(attr: Attr, value: Value) -> bool:
    """TensorFlow holds a node to these minimums before any shape function sees it."""
    size = len(value) if isinstance(value, list) else value
    return attr.minimum is None or not isinstance(size, int) or size >= attr.minimum
