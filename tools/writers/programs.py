"""Writes exported programs in PyTorch's schema, without PyTorch."""

import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

DTYPES = {"int64": 5, "float16": 6, "float32": 7, "float64": 8, "bool": 12, "bfloat16": 13}
Json = dict[str, Any]


class Number(str):
    """The name of an integer that the program computes. Any other `str` names a tensor."""


def size(text: str) -> Json:
    if text.isdigit():
        return {"as_int": int(text)}
    if text.isidentifier():
        text = f"Symbol('{text}', positive=True, integer=True)"
    return {"as_expr": {"expr_str": text, "hint": {"as_int": 5}}}


def meta(text: str, device: str) -> Json:
    """Of `float32[s0;Mul(Integer(2), ...)]`, where commas may do for the semicolons."""
    dtype, _, sizes = text.removesuffix("]").partition("[")
    parts = sizes.split(";" if "(" in sizes else ",") if sizes else []
    return {"dtype": DTYPES[dtype], "sizes": list(map(size, parts)), "device": {"type": device}}


def argument(value: Any) -> Json:
    """A dictionary is taken as it is."""
    match value:
        case None:
            return {"as_none": True}
        case dict():
            return value
        case Graph():
            return {"as_graph": {"name": value.name, "graph": value.json()}}
        case Number():
            return {"as_sym_int": {"as_name": value}}
        case str():
            return {"as_tensor": {"name": value}}
        case list():
            return list_argument(value)
    return {f"as_{type(value).__name__}": value}


def list_argument(items: list[Any]) -> Json:
    if items and all(type(item) is int for item in items):
        return {"as_ints": items}
    if None in items:
        return {"as_optional_tensors": list(map(argument, items))}
    if items and all(isinstance(item, int | Number) for item in items):
        return {"as_sym_ints": [{"as_int" if type(n) is int else "as_name": n} for n in items]}
    return {"as_tensors": [{"name": name} for name in items]}


@dataclass
class Graph:
    #: Each with its type, or with the expression of a `Number`.
    inputs: dict[str, str]
    name: str = "main"
    device: str = "cpu"
    declared: dict[str, str] = field(default_factory=dict)
    nodes: list[Json] = field(default_factory=list)
    outputs: list[Any] | None = None

    def add(self, outputs: Any, op: str, /, *unnamed: Any, **named: Any) -> "Graph":
        """A tuple of outputs is several results, and a list is one."""
        is_whole = op.startswith(("torch.", "_operator.", "math."))
        results = outputs if isinstance(outputs, tuple) else (outputs,)
        arguments = [*(("", value) for value in unnamed), *named.items()]
        self.nodes.append(
            {
                "target": op if is_whole else f"torch.ops.aten.{op}",
                "inputs": [{"name": name, "arg": argument(value)} for name, value in arguments],
                "outputs": list(map(argument, results)),
            }
        )
        return self

    def json(self) -> Json:
        types = self.inputs | self.declared
        last = self.nodes[-1]["outputs"] if self.nodes else []
        return {
            "inputs": list(map(argument, self.inputs)),
            "outputs": last if self.outputs is None else list(map(argument, self.outputs)),
            "nodes": self.nodes,
            "tensor_values": {k: meta(v, self.device) for k, v in types.items() if "[" in v},
            "sym_int_values": {k: size(v) for k, v in types.items() if "[" not in v},
        }

    def program(self, guards: tuple[str, ...] = (), **ranges: tuple[int, int | None]) -> Json:
        """Inputs whose names start with `p_` are parameters."""
        specs: list[Json] = [
            {"parameter" if n.startswith("p_") else "user_input": {}} for n in self.inputs
        ]
        return {
            "graph_module": {"graph": self.json(), "signature": {"input_specs": specs}},
            "range_constraints": {k: {"min_val": a, "max_val": b} for k, (a, b) in ranges.items()},
            "schema_version": {"major": 8, "minor": 20},
            "guards_code": list(guards),
        }


def save(path: Path, program: Json, entry: str = "top/models/model.json") -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(entry, json.dumps(program))
    return path
