"""`dimly.torch`, and the reader of saved programs, against real runs."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dimly
import dimly.torch
import pytest
import torch
from runs import faults, from_file
from torch._dynamo.backends.common import aot_autograd
from torch._higher_order_ops import map as torch_map
from torch._higher_order_ops.scan import scan
from torch.fx.experimental.proxy_tensor import make_fx

FREE = torch.export.Dim.AUTO


class Forward(torch.nn.Module):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function
        self.layer = torch.nn.Linear(4, 6)

    def forward(self, x: torch.Tensor) -> Any:
        return self.function(self, x)


def export(function: Callable[..., Any]) -> torch.export.ExportedProgram:
    example = (torch.randn(3, 7, 4),)
    return torch.export.export(Forward(function), example, dynamic_shapes=({0: FREE, 1: FREE},))


def lists(module: Any, x: torch.Tensor) -> Any:
    first, _, last = module.layer(x).chunk(3, dim=-1)
    rows = torch.arange(x.shape[1])
    return torch.cat([first, last], 1).max(-1).indices, x[:, rows, None]


def arithmetic(module: Any, x: torch.Tensor) -> Any:
    b, t, _ = x.shape
    padded = torch.nn.functional.pad(x, (0, 0, 0, -t % 4))
    total = b + (t << 1)
    return padded.view(b, -1, 16), torch.ones(torch.sym_max(b, t), total, t**2) / t**0.5


def from_data(module: Any, x: torch.Tensor) -> Any:
    count = (x[0, :, 0] > 0).sum().item()
    torch._check(count >= 0)
    return x[x > 0], torch.zeros(count), x.nonzero()


def through_a_view(module: Any, x: torch.Tensor) -> Any:
    sizes = torch.full((2,), 3)
    sizes[:1].add_(x.shape[0])
    count = sizes[0].item()
    torch._check(count >= 0)
    return torch.zeros(count)


def branches(module: Any, x: torch.Tensor) -> Any:
    return torch.cond(
        x.sum() > 0, lambda x: module.layer(x), lambda x: x.repeat(1, 1, 2)[..., :6].clone(), (x,)
    )


def loop(module: Any, x: torch.Tensor) -> Any:
    start = (torch.zeros((), dtype=torch.int64), x.sum(1))
    return torch.while_loop(lambda i, h: i < x.shape[1], lambda i, h: (i + 1, h.tanh()), start)


def rows(module: Any, x: torch.Tensor) -> Any:
    carry, sums = scan(lambda h, row: (h + row, (h * row).sum(-1)), x[0].clone(), x)
    return torch_map(lambda row: row.sum(0), x), carry, sums


def regions(module: Any, x: torch.Tensor) -> Any:
    with torch.autocast("cpu", torch.bfloat16):
        y = module.layer(x)
        with torch.autocast("cpu", enabled=False):
            z = module.layer(x)
        mixed = torch.einsum("btc,bsc->bts", y, z), torch.cat([y, z]), y.prod(-1)
    with torch.no_grad():
        return mixed, y.softmax(-1), x * 1j


@pytest.mark.parametrize(
    "function", [lists, arithmetic, from_data, through_a_view, branches, loop, rows, regions]
)
def test_a_program_agrees_with_its_runs(function: Callable[..., Any]) -> None:
    program = export(function)
    found, in_memory = from_file(program), dimly.torch.infer(program)
    assert [str(problem) for problem in found.problems] == []
    # What is read through a view is lost, and so is the type of an einsum under autocast.
    assert function is through_a_view or set(found.unresolved) <= {"einsum"}
    assert {k: str(v) for k, v in in_memory.items()} == {k: str(v) for k, v in found.items()}
    assert in_memory.constraints == found.constraints
    ran = 0
    for b, t in ((3, 7), (1, 5), (2, 1), (1, 1), (5, 9)):
        x = torch.randn(b, t, 4)
        if dimly.torch.infer(program, inputs=[x]).ok:
            assert list(faults(program, found, [x])) == []
            ran += 1
        else:
            with pytest.raises((AssertionError, RuntimeError)):
                program.module()(x)
    assert ran >= 2


def test_inputs_and_sizes() -> None:
    program = export(lambda module, x: module.layer(x))
    batch = dimly.torch.infer(program)["x"].shape[0]
    assert dimly.torch.infer(program, sizes={batch: 1})["linear"].shape[0] == 1
    for module in (program, program.module()):
        assert str(dimly.torch.infer(module, inputs={"x": "[b,t,4]"})["linear"]) == "float32[b,t,6]"
    assert not dimly.torch.infer(program, inputs=[torch.empty(2, 3, 5, device="meta")]).ok
    with pytest.raises(dimly.UsageError, match="1 inputs, but 2"):
        dimly.torch.infer(program, inputs=["[1]", "[1]"])


def test_a_fixed_argument_and_a_symbolic_one() -> None:
    class Cut(torch.nn.Module):
        def forward(self, x: torch.Tensor, dim: int, length: int) -> torch.Tensor:
            return x.new_zeros(x.shape[dim], length)

    example = (torch.zeros(3, 5), 1, 9)
    program = torch.export.export(Cut(), example, dynamic_shapes=(None, None, FREE))
    assert from_file(program).inputs == dimly.torch.infer(program).inputs == ("x", "length")
    assert dimly.torch.infer(program, inputs=example)["new_zeros"].shape == (5, 9)


def test_the_graphs_of_a_compiler() -> None:
    seen = []

    def backend(graph: torch.fx.GraphModule, inputs: list[Any]) -> Any:
        found = dimly.torch.infer(graph, inputs=inputs)
        assert (found.problems, found.unresolved) == ((), ())
        assert dict(found) == dict(dimly.torch.infer(graph))
        seen.append(found)
        return graph

    layer = torch.nn.TransformerEncoderLayer(8, 2, 12, batch_first=True)
    compiler = aot_autograd(fw_compiler=backend, bw_compiler=backend)
    compiled = torch.compile(layer, backend=compiler, dynamic=True)
    for batch in (3, 5):
        compiled(torch.randn(batch, 7, 8)).sum().backward()
    # Had a size been fixed, the second call would have been compiled again.
    forward, _ = seen
    assert [type(size) for size in forward[forward.outputs[0]].shape] == [str, str, int]


def test_a_graph_without_metadata() -> None:
    def function(x: torch.Tensor) -> Any:
        a, b = (x + torch.tensor([1.0, 2.0, 3.0, 4.0])).split(3, dim=1)
        return a.max(1).values, b.reshape(2 * x.shape[0] // 2)

    graph = make_fx(function, tracing_mode="symbolic")(torch.randn(5, 4))
    for node in graph.graph.nodes:
        node.meta.clear()
    found = dimly.torch.infer(graph, inputs=["float32[n,4]"])
    assert [str(found[name]) for name in found.outputs] == ["float32[n]", "float32[n]"]


def test_a_graph_above_aten_is_refused() -> None:
    with pytest.raises(dimly.UsageError, match="no ATen op"):
        dimly.torch.infer(torch.fx.symbolic_trace(lambda x: x.relu() + 1))


def test_the_manuals_backend(capsys: pytest.CaptureFixture[str]) -> None:
    page = (Path(__file__).parents[2] / "docs/pytorch.md").read_text(encoding="utf-8")
    exec(page.partition('```python title="backend.py"\n')[2].partition("```")[0], {"__name__": "m"})
    assert re.fullmatch(r"float16\[.*s\d+.*,s\d+\]\n", capsys.readouterr().out)
