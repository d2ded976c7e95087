"""An op's signature, in one form for all frameworks, and the drafts of nodes that fit it."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from recorder.case import DType, Node, Tensor, Value

# The search varies these like attributes, but a node does not state them as such.
HIDDEN = "#"
VERSION = "#version"
OUTPUTS = "#outputs"

Slot: TypeAlias = tuple[int, int]  # a parameter, and a position among its inputs


@dataclass(frozen=True)
class Attr:
    name: str
    kind: str  # as TensorFlow writes it: "int", "type", "list(shape)"
    required: bool = False
    default: Value | None = None
    choices: tuple[Value, ...] = ()
    minimum: int | None = None  # of an integer, or of a list's length

    @property
    def item_kind(self) -> str:
        return self.kind.removeprefix("list(").removesuffix(")")


@dataclass(frozen=True)
class Param:
    """A formal input. Its type is `dtype`, or the attribute `typed_by`, which may be a list."""

    name: str
    dtype: str = ""
    typed_by: str = ""
    counted_by: str = ""
    optional: bool = False
    ranks: frozenset[int] = frozenset()  # the documented ones; empty if any may do
    sketches: tuple[tuple[str, ...], ...] = ()  # documented shapes, such as ("batch", "3*size")


class Draft(NamedTuple):
    """A node being searched for. None stands for an optional input that is left out."""

    attrs: dict[str, Value]
    inputs: dict[Slot, Tensor | None]

    def with_attr(self, name: str, value: Value | None) -> "Draft":
        attrs = {**self.attrs, name: value}
        return Draft({k: v for k, v in attrs.items() if v is not None}, self.inputs)

    def with_input(self, slot: Slot, tensor: Tensor | None) -> "Draft":
        return Draft(self.attrs, {**self.inputs, slot: tensor})

    def tensors(self) -> list[tuple[Slot, Tensor]]:
        return [(slot, tensor) for slot, tensor in self.inputs.items() if tensor is not None]


@dataclass
class Signature:
    pack: str
    op: str
    params: list[Param]
    attrs: dict[str, Attr]
    outputs: int = 1  # of an ONNX node that does not state them

    def slots(self, attrs: dict[str, Value]) -> dict[Slot, str]:
        """The inputs that these attributes call for, with their types."""
        slots: dict[Slot, str] = {}
        for index, param in enumerate(self.params):
            types = attrs[param.typed_by] if param.typed_by else param.dtype
            if not isinstance(types, list):
                count = attrs[param.counted_by] if param.counted_by else 1
                assert isinstance(count, int)
                types = [types] * count
            for position, dtype in enumerate(types):
                slots[index, position] = str(dtype)
        return slots

    def node(self, draft: Draft) -> Node:
        attrs = {n: draft.attrs[n] for n in self.attrs if n in draft.attrs and n[0] != HIDDEN}
        inputs = list(draft.inputs.values())
        while inputs and inputs[-1] is None:
            inputs.pop()
        version, outputs = draft.attrs.get(VERSION), draft.attrs.get(OUTPUTS)
        assert isinstance(version, int | None) and isinstance(outputs, int | None)
        return Node(self.pack, self.op, attrs, tuple(inputs), version, outputs)

    def adopt(self, node: Node) -> Draft:
        """As much of an existing case as fits; the search fills in what is missing."""
        stated = {**node.attrs, VERSION: node.version, OUTPUTS: node.outputs}
        attrs = {
            name: value
            for name, value in stated.items()
            if value is not None and name in self.attrs and _fits(self.attrs[name], value)
        }
        draft = Draft(attrs, {})
        rest = list(node.inputs)
        for index, param in enumerate(self.params):
            count = self._count(index, attrs, len(rest))
            group, rest = rest[:count], rest[count:]
            self._imply(param, group, attrs)
            for position in range(count):
                draft.inputs[index, position] = group[position] if position < len(group) else None
        return draft

    def _count(self, index: int, attrs: dict[str, Value], left: int) -> int:
        """How many of the inputs that are left a parameter takes. Open lists share evenly."""
        counts = [self._stated_count(param, attrs) for param in self.params[index:]]
        if counts[0] is not None:
            return max(min(counts[0], left + 1), 0)
        return max(left - sum(count or 0 for count in counts), 0) // counts.count(None)

    def _stated_count(self, param: Param, attrs: dict[str, Value]) -> int | None:
        if not param.counted_by and not self._is_list(param):
            return 1
        stated = attrs.get(param.counted_by or param.typed_by)
        return len(stated) if isinstance(stated, list) else stated if type(stated) is int else None

    def _is_list(self, param: Param) -> bool:
        return bool(param.typed_by) and self.attrs[param.typed_by].kind == "list(type)"

    def _imply(self, param: Param, group: list[Tensor | None], attrs: dict[str, Value]) -> None:
        types = [tensor.dtype if tensor else "" for tensor in group]
        if param.counted_by:
            attrs.setdefault(param.counted_by, len(group))
        if self._is_list(param):
            attrs.setdefault(param.typed_by, [DType(name or "float32") for name in types])
        elif param.typed_by and types and types[0]:
            attrs.setdefault(param.typed_by, DType(types[0]))


def _fits(attr: Attr, value: Value) -> bool:
    if isinstance(value, list) != attr.kind.startswith("list"):
        return False
    if attr.name[0] == HIDDEN:
        return value in attr.choices
    items = value if isinstance(value, list) else [value]
    return attr.item_kind != "int" or all(isinstance(item, int) for item in items)
