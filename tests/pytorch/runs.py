"""Holds what dimly infers of an exported program against real runs of it, node by node."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import dimly
import dimly.torch
import torch


def from_file(program: torch.export.ExportedProgram) -> dimly.ModelInference:
    file = io.BytesIO()
    torch.export.save(program, file)
    return dimly.infer_model(file.getvalue())


def real_values(program: torch.export.ExportedProgram, inputs: Sequence[Any]) -> dict[str, Any]:
    """Each tensor as a meta tensor, since a later op may change the real one's shape in place."""
    values = {}

    class Watcher(torch.fx.Interpreter):
        def run_node(self, node: torch.fx.Node) -> Any:
            value = super().run_node(node)
            if isinstance(value, torch.Tensor):
                values[node.name] = torch.empty(value.shape, dtype=value.dtype, device="meta")
            elif type(value) is int:
                values[node.name] = value
            return value

    with torch.no_grad():
        Watcher(program.graph_module).run(*program._graph_module_flat_inputs(tuple(inputs), {}))
    return values


def bound_symbols(program: torch.export.ExportedProgram, values: dict[str, Any]) -> dict[str, int]:
    """Each size of an input is a number, or a straight line in one symbol."""
    sizes = {}
    for node in program.graph.find_nodes(op="placeholder"):
        declared, real = node.meta["val"], values.get(node.name)
        is_tensor = isinstance(real, torch.Tensor)
        for size, number in (
            zip(declared.shape, real.shape, strict=True) if is_tensor else [(declared, real)]
        ):
            for symbol in size.node.expr.free_symbols if isinstance(size, torch.SymInt) else ():
                offset = size.node.expr.subs(symbol, 0)
                sizes[symbol.name] = int((number - offset) / size.node.expr.coeff(symbol))
    return sizes


def faults(
    program: torch.export.ExportedProgram, found: dimly.GraphInference, inputs: Sequence[Any]
) -> Iterator[str]:
    """What is wrong in a run on these inputs. An invented size must be the same throughout."""
    values = real_values(program, inputs)
    sizes = bound_symbols(program, values)
    if any(dimly.Expression.of(line).evaluate(sizes) is False for line in found.assumptions):
        yield f"an assumption of {found.assumptions} is false at {sizes}"
    yield from (
        f"the constraint {line} is false at {sizes}"
        for line in found.constraints
        if dimly.Expression.of(line).evaluate(sizes) is False
    )
    for name, real in values.items():
        inferred = found[name].at(sizes)
        if isinstance(real, int):
            pairs = [(inferred.contents, real)]
        elif inferred.dtype not in (None, str(real.dtype).removeprefix("torch.")):
            pairs = [(0, 1)]
        elif inferred.shape is not None:
            pairs = [
                (len(inferred.shape), real.ndim),
                *zip(inferred.shape, real.shape, strict=False),
            ]
        else:
            pairs = []
        for size, number in pairs:
            is_symbol = isinstance(size, str) and size.isidentifier()
            value = sizes.setdefault(str(size), number) if is_symbol else size
            if isinstance(value, int) and value != number:
                yield f"{name} is {real} at {sizes}, not {found[name]}"
