"""Exports a decoder like Llama, and prints the CPU seconds that PyTorch needs for it, as JSON.

usage: pytorch_peer.py FILE LAYERS ROUNDS
"""

import json
import sys
from typing import Any

import torch
from torch.fx.passes.fake_tensor_prop import FakeTensorProp

from bench.meters import best_call

WIDTH, HEADS, SHARED_HEADS, VOCABULARY = 32, 4, 2, 100
HEAD_WIDTH = WIDTH // HEADS


def normed(x: Any, weight: Any) -> Any:
    return weight * x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)


def rotated(x: Any, angles: Any) -> Any:
    left, right = x[..., : HEAD_WIDTH // 2], x[..., HEAD_WIDTH // 2 :]
    return x * angles.cos() + torch.cat([-right, left], -1) * angles.sin()


class Layer(torch.nn.Module):  # type: ignore[misc,unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        shared = SHARED_HEADS * HEAD_WIDTH
        self.scale = torch.nn.Parameter(torch.ones(WIDTH))
        self.inward = torch.nn.ModuleList(
            torch.nn.Linear(WIDTH, n) for n in (WIDTH, shared, shared)
        )
        self.out, self.gate, self.up, self.down = (torch.nn.Linear(WIDTH, WIDTH) for _ in range(4))

    def forward(self, x: Any, past: Any, angles: Any, mask: Any) -> Any:
        batch, length, _ = x.shape
        inner = normed(x, self.scale)
        q, k, v = (
            f(inner).view(batch, length, -1, HEAD_WIDTH).transpose(1, 2) for f in self.inward
        )
        cache = torch.cat([past, torch.stack([rotated(k, angles), v])], -2)
        keys, values = cache.repeat_interleave(HEADS // SHARED_HEADS, 2)
        scores = rotated(q, angles) @ keys.transpose(2, 3) * HEAD_WIDTH**-0.5 + mask
        x = x + self.out((scores.softmax(-1) @ values).transpose(1, 2).reshape(batch, length, -1))
        inner = normed(x, self.scale)
        return x + self.down(torch.nn.functional.silu(self.gate(inner)) * self.up(inner)), cache


class Decoder(torch.nn.Module):  # type: ignore[misc,unused-ignore]
    def __init__(self, layers: int) -> None:
        super().__init__()
        self.embed = torch.nn.Embedding(VOCABULARY, WIDTH)
        self.layers = torch.nn.ModuleList(Layer() for _ in range(layers))

    def forward(self, tokens: Any, pasts: Any) -> Any:
        before, length = pasts.shape[-2], tokens.shape[1]
        positions = torch.arange(before, before + length)[:, None]
        angles = positions * 0.1 ** torch.arange(HEAD_WIDTH)
        mask = torch.where(torch.arange(before + length) <= positions, 0.0, -1e9)
        x, caches = self.embed(tokens), []
        for layer, past in zip(self.layers, pasts, strict=True):
            x, cache = layer(x, past, angles, mask)
            caches.append(cache)
        return x @ self.embed.weight.T, caches


def export(layers: int) -> Any:
    tokens = torch.zeros(3, 5, dtype=torch.int64)
    pasts = torch.zeros(layers, 2, 3, SHARED_HEADS, 7, HEAD_WIDTH)
    free = torch.export.Dim.DYNAMIC
    sizes = ({0: free, 1: free}, {2: free, 4: free})
    return torch.export.export(Decoder(layers), (tokens, pasts), dynamic_shapes=sizes)


def main(file: str, layers: int, rounds: int) -> None:
    torch.set_num_threads(1)
    torch.export.save(export(layers), file)
    program = torch.export.load(file)  # The first load imports much, and is not counted.
    inputs = [node.meta["val"] for node in program.graph.find_nodes(op="placeholder")]
    propagation = FakeTensorProp(program.graph_module, inputs[0].fake_mode)
    works = {
        "load": lambda: torch.export.load(file),
        "propagate": lambda: propagation.propagate_dont_convert_inputs(*inputs),
    }
    times = {name: min(best_call(work, 0) for _ in range(rounds)) for name, work in works.items()}
    print(json.dumps(times | {"nodes": len(program.graph.nodes) - len(inputs)}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
