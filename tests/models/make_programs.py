"""Exports the archives here that PyTorch wrote. It needs PyTorch."""

from pathlib import Path
from typing import Any

import torch
from torch.export import Dim


class Attention(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = torch.nn.Linear(4, 12)

    def forward(self, x: torch.Tensor, past: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        query, key, value = self.project(x).chunk(3, dim=-1)
        keys, values = torch.cat([past, torch.stack([key, value])], dim=2).unbind()
        return torch.nn.functional.scaled_dot_product_attention(query, keys, values), keys


class Regions(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> Any:
        y = torch.cond(x.sum() > 0, torch.cos, torch.sin, (x,))
        start = (torch.zeros((), dtype=torch.int64), y)
        _, y = torch.while_loop(lambda i, _: i < x.shape[0], lambda i, y: (i + 1, y * 2), start)
        with torch.autocast("cpu", torch.bfloat16):
            square = y @ y.T
        return square.relu_()[1:], x[x > 0]


def save(name: str, module: torch.nn.Module, sizes: dict[str, Any], *inputs: torch.Tensor) -> None:
    program = torch.export.export(module, inputs, dynamic_shapes=sizes)
    for graph_module in program.graph_module.modules():
        for node in graph_module.graph.nodes:
            node.meta.pop("stack_trace", None)  # It has this folder's path.
    torch.export.save(program, Path(__file__).with_name(name))


batch = Dim("batch", max=64)
sizes = {"x": {0: batch, 1: Dim("seq")}, "past": {1: batch, 2: Dim("past")}}
save("attention.pt2", Attention(), sizes, torch.zeros(3, 5, 4), torch.zeros(2, 3, 7, 4))
save("regions.pt2", Regions(), {"x": {0: Dim.AUTO}}, torch.zeros(5, 4))
