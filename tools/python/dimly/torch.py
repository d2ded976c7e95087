"""PyTorch's graphs in memory, and its custom ops. This module alone needs PyTorch."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from ._errors import UsageError
from ._fakes import register_fake
from ._fx import write_program
from ._models import GraphInference
from ._registry import Registry, default_registry
from ._types import Input, Type

__all__ = ["infer", "register_fake"]


def infer(
    program: torch.export.ExportedProgram | torch.fx.GraphModule,
    *,
    inputs: Mapping[str, Any] | Sequence[Any] | None = None,
    sizes: Mapping[str, int] | None = None,
    registry: Registry | None = None,
    assume: bool = True,
    trust_annotations: bool = False,
) -> GraphInference:
    """Infers every value of an exported program, or of an FX graph of ATen ops, by its node's name.

    A program gives what its saved file would. The inputs have the types in their nodes' metadata,
    unless `inputs` replaces them: by name, or all in order, as a `torch.compile` backend gets them.
    They may be tensors, numbers or anything that `dimly.infer` takes. The other arguments are as
    for `Registry.infer_model`. No op is run, and no guard is added to a `ShapeEnv`.
    """
    if not isinstance(program, torch.export.ExportedProgram | torch.fx.GraphModule):
        raise TypeError(
            f"expected an ExportedProgram or a GraphModule, not {type(program).__name__}"
        )
    given = _by_name(program, {} if inputs is None else inputs)
    return (registry or default_registry()).infer_model(
        json.dumps(write_program(program, given)).encode(),
        inputs={name: _as_input(value) for name, value in given.items()},
        sizes=sizes,
        assume=assume,
        trust_annotations=trust_annotations,
    )


def _by_name(program: Any, inputs: Mapping[str, Any] | Sequence[Any]) -> Mapping[str, Any]:
    """An argument that the export fixed is no input of the graph."""
    if isinstance(inputs, Mapping):
        return inputs
    if isinstance(inputs, str | torch.Tensor):
        raise TypeError("inputs is a mapping from names, or a sequence with an item for each input")
    if isinstance(program, torch.export.ExportedProgram):
        specs = program.graph_signature.input_specs
        arguments = [spec.arg for spec in specs if spec.kind.name == "USER_INPUT"]
        names = [None if hasattr(argument, "value") else argument.name for argument in arguments]
    else:
        names = [node.name for node in program.graph.find_nodes(op="placeholder")]
    if len(inputs) != len(names):
        raise UsageError(f"the graph has {len(names)} inputs, but {len(inputs)} are given")
    return {name: value for name, value in zip(names, inputs, strict=True) if name is not None}


def _as_input(value: Any) -> Input:
    for kind, dtype in ((bool, "bool"), (int, "int64"), (float, "float64")):
        if isinstance(value, kind):
            return Type((), dtype, value)
    described: Input = value
    return described
