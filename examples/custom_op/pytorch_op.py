"""Patchify in PyTorch."""

from pathlib import Path

import dimly.torch
import torch

rules = dimly.Registry(Path(__file__).with_name("patchify.shape"))


def kernel(images: torch.Tensor, size: int = 16) -> torch.Tensor:
    n, c, h, w = images.shape
    tiles = images.reshape(n, c, h // size, size, w // size, size).permute(0, 2, 4, 1, 3, 5)
    rows = tiles.clone(memory_format=torch.contiguous_format)
    return rows.view(n, (h // size) * (w // size), c * size * size)


patchify = torch.library.custom_op("mylib::patchify", kernel, mutates_args=())
dimly.torch.register_fake("mylib::patchify", rules)


class Patches(torch.nn.Module):  # type: ignore[misc,unused-ignore]
    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return patchify(images)


if __name__ == "__main__":
    sizes = {0: torch.export.Dim("batch"), 2: 16 * torch.export.Dim("rows", min=2)}
    program = torch.export.export(Patches(), (torch.ones(2, 3, 32, 224),), dynamic_shapes=[sizes])
    print(program.graph.output_node().args[0][0].meta["val"].shape)
    print(program.module()(torch.ones(5, 3, 64, 224)).shape)
