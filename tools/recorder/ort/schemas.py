"""Signatures from onnxruntime's schemas, or from example nodes for ops that have no schema."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import onnx
from onnxruntime.capi import _pybind_state as runtime

from recorder.case import DType, Node, Tensor, Value
from recorder.ort.model import type_name
from recorder.signature import HIDDEN, OUTPUTS, VERSION, Attr, Param, Signature
from recorder.sketches import find_sketches

OLDEST_OPSET = 7  # of the default domain, as far as onnxruntime promises
KINDS = {"INT": "int", "FLOAT": "float", "STRING": "string", "TENSOR": "tensor"}
KINDS |= {f"{name}S": f"list({kind})" for name, kind in KINDS.items()}
KINDS |= {"TYPE_PROTO": "type_proto"}
# The words that a description puts in quotes, in capitals, or in a list after a colon.
OFFERED = re.compile(
    r"""['"`]([\w-]+)[,.]?['"`]|\b([A-Z_]{3,})\b|(?:[,:]|\bor) (\w+)\b(?= ?[,.(]| or|$)"""
)
RANK = re.compile(r"(?i)\b(\d)-? ?D\b")
VECTOR = re.compile(r"(?i)\b(scalar|[01]-? ?D|list of)\b")
ANY_RANK = re.compile(
    r"(?i)\.\.\.|\*,|\b(N-? ?D|rank|same|identical|broadcast\w*|block\w*|dimensional|least|any)\b"
)
# Integer attributes that are true or false.
FLAG = re.compile(
    r"keepdims|saturate|sorted|largest|upper|exclusive|reverse|inverse|onesided|periodic|fmod"
    r"|allowzero|layout|antialias|interleaved|unidirectional|storage_order|channels_last|causal"
    r"|(ceil|training)_mode|trans\w*[AB]|(is|do|use|noop|select|count|exclude|align|detect)_\w+"
)


def _attr(schema: Any) -> Attr:
    kind = KINDS[schema.type.name]
    stated = onnx.AttributeProto.FromString(schema._default_value)
    default: Value | None = stated.i if stated.HasField("i") else stated.s.decode() or None
    choices: list[Value] = [0, 1] if kind == "int" and FLAG.fullmatch(schema.name) else []
    if kind == "string" and schema.name not in ("auto_pad", "equation"):
        words = ["".join(groups) for groups in OFFERED.findall(schema.description)]
        choices = list(dict.fromkeys(words + ([str(default)] if default else [])))
    return Attr(schema.name, kind, schema.required, default, tuple(choices))


def _documented_ranks(description: str, strictly: bool) -> frozenset[int]:
    """Contributed kernels check little, so only their documentation says what they mean."""
    ranks = {int(digit) for digit in RANK.findall(description)}
    ranks |= {0, 1} if VECTOR.search(description) else set()
    ranks |= {len(sketch) for sketch in find_sketches(description) if strictly}
    if ANY_RANK.search(description) or not (strictly or ranks == {0, 1}):
        return frozenset()
    return frozenset(ranks)


def _hidden(name: str, choices: Sequence[int]) -> Attr:
    return Attr(name, "int", required=True, choices=tuple(choices), minimum=min(choices))


class Schemas:
    def __init__(self, domain: str, newest_opset: int) -> None:
        self._domain = domain
        self._newest = newest_opset
        self._versions: dict[str, list[Any]] = defaultdict(list)
        for schema in sorted(runtime.get_all_operator_schema(), key=lambda s: -s.since_version):
            if schema.domain == domain:
                self._versions[schema.name].append(schema)
        self._kernels: dict[str, list[Any]] = defaultdict(list)
        for kernel in runtime.get_all_opkernel_def():
            if kernel.domain == domain and kernel.provider == "CPUExecutionProvider":
                self._kernels[kernel.op_name].append(kernel)

    def ops(self) -> list[str]:
        return sorted(op for op in self._versions if self._runnable_versions(op))

    def signatures(self, pack: str, op: str) -> list[Signature]:
        return [self._signature(pack, *version) for version in self._runnable_versions(op)]

    def _runnable_versions(self, op: str) -> list[tuple[Any, range]]:
        versions, end = [], self._newest + 1
        for schema in self._versions[op]:
            start = max(schema.since_version, 1 if self._domain else OLDEST_OPSET)
            opsets, end = range(start, end), min(end, schema.since_version)
            takes_graph = any(a.type.name == "GRAPH" for a in schema.attributes.values())
            if opsets and not schema.deprecated and not takes_graph and self._runs(op, opsets[0]):
                versions.append((schema, opsets))
        return versions

    def _kernels_at(self, op: str, opset: int) -> list[Any]:
        return [k for k in self._kernels[op] if k.version_range[0] <= opset <= k.version_range[1]]

    def _runs(self, op: str, opset: int) -> bool:
        """Whether there is a kernel, or the runtime rewrites the node as it loads the model."""
        if self._kernels_at(op, opset) or op == "Constant":
            return not op.startswith("Memcpy")
        try:
            schema = onnx.defs.get_schema(op, opset, self._domain)
        except onnx.defs.SchemaError:
            return False
        return bool(schema.has_function or schema.has_context_dependent_function)  # type: ignore[attr-defined]

    def _types(self, schema: Any, opset: int, variable: str) -> tuple[Value, ...]:
        constraints = {c.type_param_str: c.allowed_type_strs for c in schema.type_constraints}
        allowed = set(constraints.get(variable, [variable]))
        kernels = self._kernels_at(schema.name, opset)
        implemented = {name for k in kernels for name in k.type_constraints.get(variable, ())}
        if "tensor(float)" in implemented:  # the runtime casts around such a kernel
            implemented.add("tensor(float16)")
        names = map(type_name, sorted(allowed & implemented or allowed))
        return tuple(
            DType(name) for name in names if "complex" not in name and "sparse" not in name
        )

    def _signature(self, pack: str, schema: Any, opsets: range) -> Signature:
        stated = sorted(schema.attributes.items())
        attrs = {name: _attr(attr) for name, attr in stated if attr.type.name in KINDS}
        attrs[VERSION] = _hidden(VERSION, opsets)
        if schema.min_output != schema.max_output:
            most = min(schema.max_output, max(len(schema.outputs), 4))
            attrs[OUTPUTS] = _hidden(OUTPUTS, range(max(schema.min_output, 1), most + 1))
        params = []
        for formal in schema.inputs:
            variadic = formal.option.name == "Variadic"
            mixed = variadic and not formal.isHomogeneous
            typed_by = HIDDEN + formal.typeStr
            types = self._types(schema, opsets[0], formal.typeStr) or (DType("float32"),)
            attrs[typed_by] = Attr(typed_by, "list(type)" if mixed else "type", True, None, types)
            counted_by = HIDDEN + "inputs" if variadic and not mixed else ""
            if counted_by:
                attrs[counted_by] = _hidden(counted_by, (1, 2, 3, 4))
            optional = formal.option.name == "Optional"
            ranks = _documented_ranks(formal.description, strictly=self._domain == "com.microsoft")
            sketches = find_sketches(formal.description)
            params.append(Param(formal.name, "", typed_by, counted_by, optional, ranks, sketches))
        return Signature(pack, schema.name, params, attrs, schema.min_output)


def _kind(value: Value) -> str:
    if isinstance(value, list):
        return f"list({_kind(value[0]) if value else 'int'})"
    kinds = {float: "float", str: "string", Tensor: "tensor"}
    return kinds.get(type(value), "int")


def signature_from_examples(pack: str, examples: Sequence[Node]) -> Signature:
    """The least that the examples show: onnxruntime does not tell a custom op's schema."""
    attrs = {VERSION: _hidden(VERSION, [node.version or 1 for node in examples])}
    attrs[OUTPUTS] = _hidden(OUTPUTS, [node.outputs or 1 for node in examples])
    for name, value in [item for node in examples for item in node.attrs.items()]:
        values = [node.attrs[name] for node in examples if name in node.attrs]
        choices = tuple(values) if isinstance(value, str) else ()
        attrs[name] = Attr(name, _kind(value), len(values) == len(examples), None, choices)
    params = []
    for index in range(max(len(node.inputs) for node in examples)):
        given = [t for node in examples for t in node.inputs[index : index + 1] if t is not None]
        types = tuple(DType(tensor.dtype or "float32") for tensor in given) or (DType("float32"),)
        typed_by = f"{HIDDEN}T{index}"
        attrs[typed_by] = Attr(typed_by, "type", True, None, types)
        params.append(Param(f"input{index}", "", typed_by, optional=len(given) < len(examples)))
    return Signature(pack, examples[0].op, params, attrs)
