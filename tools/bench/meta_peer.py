"""Times ATen cases from Python, in dimly and on meta tensors, and prints the seconds as JSON.

usage: meta_peer.py STEP ROUNDS FILE...

It takes every STEP-th case that meta tensors can run. Each call is written out as a user would
write it, and has the least time of its rounds. dimly's time includes reading the outputs' shapes,
and PyTorch's does not. Neither includes making the inputs.
"""

import json
import sys
import time
import timeit
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import dimly
import torch

from recorder.case import GAP, LIST, DType, Node, Tensor
from recorder.pytorch.schemas import kind_of, may_be_none, overload
from recorder.reader import read_nodes

# Enough that reading the clock takes about a hundredth of the time.
CALLS_A_ROUND = {"meta": 3, "tuples": 20, "types": 20}


def timer(form: str, function: Any, given: Sequence[Any], named: Mapping[str, Any]) -> timeit.Timer:
    """`form` is a statement with a place for the call. It raises what the call raises."""
    names = {f"a{at}": value for at, value in enumerate(given)}
    # Some of ATen's names, such as `from`, are keywords of Python.
    arguments = [*names, *(f"{key}=k_{key}" for key in named if key != "from")]
    arguments += ["**{'from': k_from}"] if "from" in named else []
    names |= {f"k_{key}": value for key, value in named.items()} | {"f": function}
    made = timeit.Timer(
        form.format(f"f({', '.join(arguments)})"), timer=time.thread_time, globals=names
    )
    made.timeit(2)
    return made


def each(tensor: Tensor | None, make: Any) -> Any:
    if tensor is None or tensor == GAP:
        return None
    return [each(item, make) for item in tensor.held] if tensor.dtype == LIST else make(tensor)


def meta_tensor(tensor: Tensor) -> Any:
    return torch.empty(tensor.shape or (), dtype=getattr(torch, tensor.dtype), device="meta")


def on_meta(node: Node) -> timeit.Timer:
    """Arguments go by position wherever they can, which PyTorch reads sooner."""
    op, inputs = overload(node.op), iter(node.inputs)
    given: list[Any] = []
    named: dict[str, Any] = {}
    for at, argument in enumerate(op._schema.arguments):
        tensor = each(next(inputs, None), meta_tensor) if "Tensor" in kind_of(argument) else None
        value = node.attrs.get(argument.name, "meta" if argument.name == "device" else tensor)
        value = getattr(torch, value) if isinstance(value, DType) else value
        if value is None and (argument.has_default_value() or not may_be_none(argument)):
            continue
        if at == len(given) and not argument.kwarg_only:
            given.append(value)
        else:
            named[argument.name] = value
    return timer("{}", op, given, named)


def in_dimly(node: Node, make: Any) -> timeit.Timer:
    given = [f"aten.{node.op}", *(each(tensor, make) for tensor in node.inputs)]
    named = {key: str(one) if isinstance(one, DType) else one for key, one in node.attrs.items()}
    is_list = [output.kind for output in dimly.infer(*given, **named)] == ["list"]
    form = (
        "for output in {}[0].inner: output.shape" if is_list else "for output in {}: output.shape"
    )
    return timer(form, dimly.infer, given, named)


def timers(node: Node) -> dict[str, timeit.Timer] | None:
    try:
        # Such an op changes its input's shape, so a second call would be another case.
        if torch.Tag.inplace_view in overload(node.op).tags:
            return None
        meta = on_meta(node)
    except Exception:  # PyTorch's errors have no common base
        return None
    try:
        tuples = in_dimly(node, lambda tensor: tensor.shape)
        types = in_dimly(node, lambda tensor: dimly.Type(tensor.shape, tensor.dtype))
    except dimly.RejectedError:  # Meta tensors accept a few calls that cannot run.
        return None
    return {"meta": meta, "tuples": tuples, "types": types}


def main(step: int, rounds: int, files: Sequence[str]) -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    nodes = [node for file in files for node in read_nodes(Path(file))][::step]
    cases = list(filter(None, map(timers, nodes)))
    best = {name: [float("inf")] * len(cases) for name in cases[0]}
    for _ in range(rounds):
        for at, case in enumerate(cases):
            for name, calls in case.items():
                seconds = calls.timeit(CALLS_A_ROUND[name]) / CALLS_A_ROUND[name]
                best[name][at] = min(best[name][at], seconds)
    print(json.dumps(best))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
