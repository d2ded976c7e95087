"""Exports attention.pt2, the one archive here that PyTorch wrote. It needs PyTorch."""

from pathlib import Path

import torch


class Attention(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = torch.nn.Linear(4, 12)

    def forward(self, x: torch.Tensor, past: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        query, key, value = self.project(x).chunk(3, dim=-1)
        keys, values = torch.cat([past, torch.stack([key, value])], dim=2).unbind()
        return torch.nn.functional.scaled_dot_product_attention(query, keys, values), keys


batch = torch.export.Dim("batch", max=64)
sizes = {
    "x": {0: batch, 1: torch.export.Dim("seq")},
    "past": {1: batch, 2: torch.export.Dim("past")},
}
inputs = (torch.zeros(3, 5, 4), torch.zeros(2, 3, 7, 4))
program = torch.export.export(Attention(), inputs, dynamic_shapes=sizes)
for node in program.graph.nodes:
    node.meta.pop("stack_trace", None)  # It has this folder's path.
torch.export.save(program, Path(__file__).with_name("attention.pt2"))
