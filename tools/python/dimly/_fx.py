"""Writes an FX graph in the schema of a saved program, so that one reader serves for both.

PyTorch's own serialiser is private, copies the weights, and takes only exported programs.
"""

import functools
import operator
from collections.abc import Mapping
from typing import Any, TypeAlias

import torch
from torch.fx import GraphModule, Node

from ._errors import UsageError
from ._expressions import Expression, from_sympy
from ._types import dtype_name

Json: TypeAlias = dict[str, Any]

POSITIONAL, KEYWORD = 1, 2
NUMBERS: dict[str, Any] = {
    "bool": bool | torch.SymBool,
    "int": int | torch.SymInt,
    "float": float | torch.SymFloat,
}
# What the arguments of Python's functions on sizes are called.
PARAMETERS = {"sym_ite": ("b", "t", "f"), "sym_sum": ("args",), "round": ("number", "ndigits")}


def write_program(program: Any, inputs: Mapping[str, Any]) -> Json:
    """`inputs` tell which placeholders are numbers, where their metadata does not."""
    is_exported = isinstance(program, torch.export.ExportedProgram)
    specs = program.graph_signature.input_specs if is_exported else []
    roles = {
        spec.arg.name: "constant_input" if hasattr(spec.arg, "value") else spec.kind.name.lower()
        for spec in specs
    }
    writer = GraphWriter(program.graph_module if is_exported else program, roles, inputs)
    graph = writer.write()
    ranges = program.range_constraints if is_exported else {}
    return {
        "graph_module": {"graph": graph, "signature": {"input_specs": writer.specs}},
        "range_constraints": {str(size): bounds(values) for size, values in ranges.items()},
        "guards_code": getattr(program, "_guards_code", []),
        "schema_version": {"major": 8},
    }


def bounds(values: Any) -> Json:
    """An infinite one is not of SymPy's class `Integer`."""
    both = (("min_val", values.lower), ("max_val", values.upper))
    return {name: int(bound) for name, bound in both if bound.is_Integer}


def number_kind(value: object) -> str | None:
    return next((kind for kind, types in NUMBERS.items() if isinstance(value, types)), None)


def items_taken(node: Node | None) -> dict[int, list[Node]]:
    """The nodes that take each item of a result."""
    takers: dict[int, list[Node]] = {}
    for user in node.users if node else ():
        if user.target is operator.getitem:
            takers.setdefault(user.args[1], []).append(user)  # type: ignore[arg-type,unused-ignore]
    return takers


class GraphWriter:
    def __init__(
        self,
        module: GraphModule,
        roles: Mapping[str, str],
        inputs: Mapping[str, Any],
        main: "GraphWriter | None" = None,
    ) -> None:
        self._module, self._roles, self._inputs = module, roles, inputs
        self._main = main or self
        self.specs: list[Json] = []
        self._graph: Json = {"inputs": [], "nodes": [], "tensor_values": {}}
        self._graph |= {f"sym_{kind}_values": {} for kind in NUMBERS}
        #: How an argument refers to each node.
        self._references: dict[Node, Json] = {}
        self._size = functools.cache(self._expression)

    def write(self) -> Json:
        for node in self._module.graph.nodes:
            if node.op == "placeholder":
                self._placeholder(node)
            elif node.op == "get_attr":
                self._attribute(node)
            elif node.op == "output":
                leaves = torch.utils._pytree.tree_leaves(node.args[0])
                self._graph["outputs"] = [self._argument(leaf) for leaf in leaves]
            elif node not in self._references and node.target != "_guards_fn":
                self._call(node)
        return self._graph

    def _placeholder(self, node: Node) -> None:
        role = self._roles.get(node.name, "user_input")
        value = node.meta.get("val", self._inputs.get(node.name))
        is_fixed = role == "constant_input"
        self._references[node] = (
            self._argument(value) if is_fixed else self._value(node.name, value)
        )
        self._add_input(self._references[node], role)

    def _add_input(self, reference: Json, role: str) -> None:
        self._graph["inputs"].append(reference)
        self.specs.append({role: {}})

    def _attribute(self, node: Node) -> None:
        """A tensor becomes a constant of the main graph, whose values all subgraphs see."""
        value = operator.attrgetter(str(node.target))(self._module)
        main = self._main
        if isinstance(value, GraphModule):
            graph = GraphWriter(value, {}, {}, main).write()
            self._references[node] = {"as_graph": {"name": node.target, "graph": graph}}
        else:
            name = node.name if main is self else f"{node.name}.{len(main.specs)}"
            self._references[node] = main._value(name, value)
            main._add_input(self._references[node], "tensor_constant")

    def _call(self, node: Node) -> None:
        target: Any = node.target
        if isinstance(target, torch._ops.OpOverload):
            name, names = f"torch.ops.{target}", [a.name for a in target._schema.arguments]
            tensors = {a.name for a in target._schema.arguments if "Tensor" in str(a.type)}
        elif isinstance(target, torch._ops.HigherOrderOperator):
            name, names = f"torch.ops.higher_order.{target.name()}", [""] * len(node.args)
            tensors = {""}
        else:
            name, tensors = self._function_name(node), set()
            names = list(PARAMETERS.get(target.__name__, ("a", "b")))
        given = [(POSITIONAL, key, value) for key, value in zip(names, node.args, strict=False)]
        given += [(KEYWORD, key, value) for key, value in node.kwargs.items()]
        inputs = [
            {"name": key, "kind": kind, "arg": self._argument(value, key in tensors)}
            for kind, key, value in given
        ]
        outputs = self._outputs(node)
        self._graph["nodes"].append(
            {"target": name, "name": node.name, "inputs": inputs, "outputs": outputs}
        )

    def _function_name(self, node: Node) -> str:
        """Of a function on sizes. One on tensors belongs to a graph above the level of ATen."""
        target: Any = node.target
        on_tensors = any("as_tensor" in self._references[used] for used in node.all_input_nodes)
        if node.op == "call_function" and (target is operator.getitem or not on_tensors):
            return f"{target.__module__}.{target.__name__}"
        raise UsageError(
            f"node '{node.name}' calls {getattr(target, '__name__', target)}, which is no ATen op; "
            "lower the graph with torch.export, make_fx or aot_autograd"
        )

    def _outputs(self, node: Node) -> list[Json]:
        value = node.meta["val"] if "val" in node.meta else self._likeness(node)
        schema = getattr(node.target, "_schema", None)
        if schema is not None and not schema.returns:
            self._references[node] = {"as_none": True}
            return []
        result = self._result(node.name, node, value)
        is_several = "as_optional_tensors" in result and (not schema or len(schema.returns) > 1)
        return result["as_optional_tensors"] if is_several else [result]

    def _likeness(self, node: Node) -> Any:
        """Stands in for missing metadata: `...` for a tensor, or for a list of unknown length."""
        target: Any = node.target
        if isinstance(target, torch._ops.HigherOrderOperator):
            graphs = [self._references[used].get("as_graph") for used in node.all_input_nodes]
            return [...] * len([graph for graph in graphs if graph][-1]["graph"]["outputs"])
        if not isinstance(target, torch._ops.OpOverload):
            return ... if target is operator.getitem else Expression()
        kinds = [str(result.type) for result in target._schema.returns]
        likenesses = [... if "Tensor" in kind else Expression() for kind in kinds]
        return likenesses[0] if len(likenesses) == 1 else likenesses

    def _result(self, name: str, node: Node | None, value: Any) -> Json:
        """The items of a tuple or a list are named after the nodes that take them out."""
        if isinstance(value, tuple | list):
            takers, items = items_taken(node), []
            for at, item in enumerate(value):
                first, *others = takers.get(at) or [None]
                items.append(
                    self._result(first.name if first else f"{name}_unused_{at}", first, item)
                )
                self._references |= dict.fromkeys(filter(None, others), items[-1])
            result: Json = {"as_optional_tensors": items}
        else:
            result = {"as_none": True} if value is None else self._value(name, value)
        if node is not None:
            self._references[node] = result
        return result

    def _value(self, name: str, value: Any) -> Json:
        """Declares what is known of a value, and gives the reference to it."""
        if isinstance(value, torch.Tensor):
            self._graph["tensor_values"][name] = {
                "dtype": dtype_name(value.dtype),
                "sizes": [self._integer(size) for size in value.shape],
                "device": {"type": value.device.type},
            }
        if kind := number_kind(value):
            self._graph[f"sym_{kind}_values"][name] = self._integer(value) if kind == "int" else {}
        is_number = kind or isinstance(value, Expression)
        return {"as_sym_int": {"as_name": name}} if is_number else {"as_tensor": {"name": name}}

    def _integer(self, size: Any) -> Json:
        if isinstance(size, int):
            return {"as_int": size}
        expression = getattr(size.node, "expr", None)
        if expression is None or expression.is_Integer:
            return (
                {"as_int": int(size)} if expression is not None else {"as_expr": {"expr_str": "?"}}
            )
        hint = None if size.node.hint is None else {"as_int": int(size.node.hint)}
        return {"as_expr": {"expr_str": self._size(expression, size.node.shape_env), "hint": hint}}

    @staticmethod
    def _expression(expression: Any, environment: Any) -> str:
        return str(from_sympy(expression, environment))

    def _argument(self, value: Any, takes_tensors: bool = False) -> Json:
        match value:
            case Node():
                return self._references[value]
            case None | torch.device() | torch.layout() | torch.memory_format():
                return {"as_none": True}
            case bool() | int() | float():
                return {f"as_{number_kind(value)}": value}
            case str():
                return {"as_string": value}
            case complex():
                return {"as_complex": {}}
            case torch.dtype():
                return {"as_scalar_type": dtype_name(value)}
            case torch.SymInt():
                return {"as_int": None}
            case tuple() | list():
                items = [self._argument(item) for item in value]
                numbers = [item.get("as_sym_int", item) for item in items]
                return {"as_optional_tensors": items} if takes_tensors else {"as_sym_ints": numbers}
        return {"as_operator": str(value)}
