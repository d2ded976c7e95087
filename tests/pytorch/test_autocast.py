"""The rule for autocast against PyTorch, on the recorded calls of every op."""

import contextlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import dimly
import pytest
import torch
from torch._subclasses import FakeTensorMode

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tools"))

from recorder.case import GAP, LIST, Answer, Node, Tensor  # noqa: E402
from recorder.notation import case_line, op_line, tensor_text  # noqa: E402
from recorder.pytorch.execution import call  # noqa: E402
from recorder.reader import read_nodes  # noqa: E402

FLOATS = ("float16", "bfloat16", "float32", "float64")


def retyped(tensor: Tensor | None, dtypes: Iterator[str]) -> Tensor | None:
    """With the next of these types for each tensor of floats."""
    if tensor is not None and tensor.dtype == LIST:
        return tensor._replace(held=tuple(retyped(item, dtypes) for item in tensor.held))
    return tensor._replace(dtype=next(dtypes)) if tensor and tensor.dtype in FLOATS else tensor


def with_floats(node: Node, dtypes: list[str]) -> Node:
    rest = iter(dtypes)
    return node._replace(inputs=tuple(retyped(tensor, rest) for tensor in node.inputs))


def floats_of(node: Node) -> list[Tensor]:
    tensors = [item for t in node.inputs if t and t != GAP for item in t.held or (t,)]
    return [tensor for tensor in tensors if tensor.dtype in FLOATS]


def inferred_types(node: Node, device: str, autocasts: bool) -> list[str | None]:
    if autocasts:
        operands = [tensor_text(tensor) for tensor in floats_of(node)]
        reference = f"aten._autocast outputs {len(operands)}"
        cast = dimly.infer(reference, *operands, op=node.op, device=device, dtype="bfloat16")
        node = with_floats(node, [operand.dtype or "" for operand in cast])
    try:
        outputs = dimly.infer(op_line(node).removeprefix("op "), *map(tensor_text, node.inputs))
    except dimly.RejectedError:
        return ["a rejection"]
    return [item.dtype for one in outputs if one.kind != "absent" for item in one.inner or (one,)]


def real_types(node: Node, device: str, autocasts: bool) -> list[str] | None:
    """Fake tensors stand in for a GPU, without which `torch.autocast` would turn itself off."""
    torch.set_autocast_enabled(device, autocasts)
    torch.set_autocast_dtype(device, torch.bfloat16)
    try:
        with FakeTensorMode() if device == "cuda" else contextlib.nullcontext():
            return re.findall(r"(\w+)\[", ";".join(call(node, device=device)))
    except Exception:
        return None
    finally:
        torch.set_autocast_enabled(device, False)


def agrees(node: Node, device: str, autocasts: bool) -> bool | None:
    """None if the call does not run."""
    real = real_types(node, device, autocasts)
    if real is None:
        return None
    found = inferred_types(node, device, autocasts)
    return all(a in (None, b) for a, b in zip(found, real, strict=False))


def verdicts(nodes: list[Node], device: str) -> Iterator[tuple[Node, bool]]:
    """Devices differ in what they make of narrow and mixed types, which is not autocast's doing."""
    for recorded in filter(floats_of, nodes):
        for first, rest in (("float32",) * 2, ("bfloat16",) * 2, ("bfloat16", "float32")):
            node = with_floats(recorded, [first, *[rest] * len(floats_of(recorded))])
            verdict = agrees(node, device, True)
            if verdict or (verdict is not None and agrees(node, device, False) is not False):
                yield node, verdict


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_no_type_is_wrong(device: str) -> None:
    found = list(verdicts(read_nodes(ROOT / "tests/recorded/aten.infer"), device))
    assert len(found) > 2000
    assert [
        case_line(node, Answer(True, node.op)) for node, is_right in found if not is_right
    ] == []
