"""Graphs as a host describes them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._errors import UsageError
from ._expressions import Expression
from ._models import Names, to_names
from ._rules import Rules
from ._types import Input, Type, to_attributes


@dataclass(frozen=True)
class Computed:
    """An attribute, or an item of one, that the contents of a value of the graph give."""

    value: str


@dataclass(frozen=True)
class Forwarded:
    """Inside a function: an attribute that is the function's own attribute of this name."""

    source: str


@dataclass
class Node:
    """One use of an op, or a call of one of the graph's functions."""

    #: At least a name, and at most `onnx.Split@13(axis=1)`.
    op: str
    inputs: Names = ()
    outputs: Names = ()
    #: As for `infer`; or `Computed`, `Forwarded`, or a `Graph`, which sees the values outside it.
    attributes: Mapping[str, Any] = field(default_factory=dict)
    #: Only for messages.
    name: str = ""


@dataclass
class Graph:
    """A graph, subgraph or function. Each value is defined once, in any order."""

    #: Subgraphs and functions need only the names, since the node that runs them has the types.
    inputs: Mapping[str, Input] | Names = field(default_factory=dict)
    nodes: list[Node] = field(default_factory=list)
    outputs: Names = ()
    constants: Mapping[str, Input] = field(default_factory=dict)
    #: What the host believes of computed values. It is checked, and relied on where no rule is.
    annotations: Mapping[str, Input] = field(default_factory=dict)
    #: Of the main graph only, by the op names that call them.
    functions: Mapping[str, "Graph"] = field(default_factory=dict)
    #: Of a function only: values for the attributes that a call leaves out.
    defaults: Mapping[str, Any] = field(default_factory=dict)


def to_named_types(values: Mapping[str, Input] | Names) -> list[tuple[str, Type]]:
    types = values if isinstance(values, Mapping) else dict.fromkeys(to_names(values), "?")
    names = values if isinstance(values, Mapping) else to_names(values)
    return [(name, _native.to_type(types[name])) for name in names]


def computed_parts(name: str, value: object) -> list[tuple[str, str, int | None]]:
    if isinstance(value, Computed):
        return [(name, value.value, None)]
    items = enumerate(value if isinstance(value, tuple | list) else ())
    return [(name, item.value, at) for at, item in items if isinstance(item, Computed)]


def given_part(value: object) -> object:
    """What is known of an attribute before inference, or None."""
    if isinstance(value, tuple | list):
        return [Expression() if isinstance(item, Computed) else item for item in value]
    return None if isinstance(value, Computed | Forwarded | Graph) else value


class GraphTranslator:
    def __init__(self, rules: Rules, functions: Collection[str]) -> None:
        self._rules = rules
        self._without_rule = set(functions)

    def graph(self, name: str, graph: Graph) -> _native.Graph:
        return _native.Graph.make(
            name,
            to_named_types(graph.inputs),
            to_named_types(graph.constants),
            [self._node(node) for node in graph.nodes],
            to_names(graph.outputs),
            to_named_types(graph.annotations),
            [self.graph(*function) for function in graph.functions.items()],
            to_attributes(graph.defaults),
        )

    def _node(self, node: Node) -> _native.Node:
        attributes = node.attributes.items()
        given = {name: given_part(value) for name, value in attributes}
        return _native.Node.make(
            self._rules.native,
            node.op,
            to_attributes(given, lambda: self._bases(node.op)),
            to_names(node.inputs),
            to_names(node.outputs),
            node.name,
            [self.graph(name, value) for name, value in attributes if isinstance(value, Graph)],
            [(name, value.source) for name, value in attributes if isinstance(value, Forwarded)],
            [part for attribute in attributes for part in computed_parts(*attribute)],
        )

    def _bases(self, op: str) -> Mapping[str, Collection[str]]:
        """An op without a rule is one of the result's problems, and no reason to raise."""
        try:
            return {} if op in self._without_rule else self._rules.bases(op)
        except UsageError:
            self._without_rule.add(op)
            return {}
