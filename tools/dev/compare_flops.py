"""Holds the formulas of `dimly model --cost` against PyTorch's FlopCounterMode, at two sizes.

usage: compare_flops.py DIMLY [NAME...]

It exports tiny models of real architectures, as programs and to ONNX. It needs PyTorch,
torchvision, transformers and onnxscript, and downloads nothing.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torchvision.models as vision
import transformers as hf
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

Tensors = tuple[torch.Tensor, ...]
# Each is a batch and two lengths. The models are exported at the first, and counted at the others.
EXAMPLE, *SIZES = (3, 7, 10), (2, 12, 5), (5, 21, 16)
ENCODER = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 24,
}


def tokens(batch: int, length: int, _: int) -> Tensors:
    return (torch.randint(50, (batch, length)),)


def two_texts(batch: int, length: int, other: int) -> Tensors:
    return tokens(batch, length, 0) + tokens(batch, other, 0)


def pictures(batch: int, height: int, width: int) -> Tensors:
    return (torch.randn(batch, 3, 40 + 8 * height, 40 + 8 * width),)


def sound(batch: int, length: int, _: int) -> Tensors:
    return (torch.randn(batch, 150 + 41 * length),)


def series(batch: int, *_: int) -> Tensors:
    """The exporter fixes the length of an LSTM's input."""
    return (torch.randn(batch, 9, 6),)


class Call(nn.Module):  # type: ignore[misc]
    """A model whose inputs go by these names, and whose first output is all that counts."""

    def __init__(self, inner: nn.Module, keywords: str, **fixed: object) -> None:
        super().__init__()
        self.inner, self.keywords, self.fixed = inner, keywords.split(), fixed

    def forward(self, first: torch.Tensor, second: torch.Tensor | None = None) -> Any:
        return self.inner(**dict(zip(self.keywords, (first, second), strict=False)), **self.fixed)[
            0
        ]


def language_model(config: Any) -> nn.Module:
    return Call(hf.AutoModelForCausalLM.from_config(config), "input_ids", use_cache=False)


def autoencoder() -> nn.Module:
    down = [nn.Conv2d(3, 8, 3, 2, 1), nn.Conv2d(8, 8, 3, 2, 2, dilation=2, groups=2)]
    return nn.Sequential(
        *down, nn.ConvTranspose2d(8, 6, 4, 2, groups=2), nn.ConvTranspose2d(6, 3, 2, 2)
    )


def t5() -> nn.Module:
    config = hf.T5Config(vocab_size=50, d_model=16, d_kv=4, d_ff=24, num_layers=1, num_heads=2)
    model = hf.AutoModel.from_config(config, attn_implementation="eager")
    return Call(model, "input_ids decoder_input_ids", use_cache=False)


def vit() -> nn.Module:
    model = hf.ViTModel(hf.ViTConfig(**ENCODER, image_size=32, patch_size=8), False)
    return Call(model, "pixel_values", interpolate_pos_encoding=True)


def wav2vec2() -> nn.Module:
    front = {"conv_dim": (6, 6), "conv_kernel": (10, 3), "conv_stride": (5, 2)}
    config = hf.Wav2Vec2Config(**ENCODER, **front, num_conv_pos_embedding_groups=4)
    return Call(hf.Wav2Vec2Model(config), "input_values")


MODELS: dict[str, tuple[Callable[[], nn.Module], Callable[[int, int, int], Tensors]]] = {
    "autoencoder": (autoencoder, pictures),
    "bert": (
        lambda: Call(hf.BertModel(hf.BertConfig(vocab_size=50, **ENCODER), False), "input_ids"),
        tokens,
    ),
    "gpt2": (
        lambda: language_model(hf.GPT2Config(vocab_size=50, n_embd=16, n_layer=2, n_head=4)),
        tokens,
    ),
    "llama": (
        lambda: language_model(hf.LlamaConfig(vocab_size=50, **ENCODER, num_key_value_heads=2)),
        tokens,
    ),
    "lstm": (lambda: Call(nn.LSTM(6, 5, 2, batch_first=True, bidirectional=True), "input"), series),
    "mobilenet": (lambda: vision.MobileNetV2(10, 0.25, [[1, 16, 1, 1], [6, 24, 2, 2]]), pictures),
    "resnet": (lambda: vision.ResNet(vision.resnet.BasicBlock, [1, 1, 1, 1], 10), pictures),
    "t5": (t5, two_texts),
    "vit": (vit, pictures),
    "wav2vec2": (wav2vec2, sound),
}


def counted_by_pytorch(model: nn.Module, inputs: Tensors) -> int:
    # The counter has no formula for oneDNN's fused LSTM, but has for the products that replace it.
    with torch.backends.mkldnn.flags(enabled=False), FlopCounterMode(display=False) as counter:
        model(*inputs)
    return int(counter.get_total_flops())


def counted_by_dimly(report: dict[str, Any], inputs: Tensors) -> object:
    """The formula's value, with each symbol taken from where it stands in an input."""
    sizes: dict[str, int] = {}
    for name, tensor in zip(report["inputs"], inputs, strict=True):
        sizes.update(zip(report["tensors"][name]["shape"], tensor.shape, strict=True))
    return eval(str(report["cost"]["flops"]), {}, sizes)


def export(model: nn.Module, example: Tensors, other: Tensors, folder: Path) -> list[Path]:
    """The sizes in which the other inputs differ from the example become symbols."""
    free = tuple(
        {axis: torch.export.Dim.AUTO for axis in range(x.ndim) if x.shape[axis] != y.shape[axis]}
        for x, y in zip(example, other, strict=True)
    )
    program = torch.export.export(model, example, dynamic_shapes=free)
    torch.export.save(program, folder / "model.pt2")
    torch.onnx.export(program, f=folder / "model.onnx", verbose=False)
    return [folder / "model.pt2", folder / "model.onnx"]


def agrees(dimly: str, name: str, folder: Path) -> bool:
    make, make_inputs = MODELS[name]
    model = make().eval()
    reports = [
        json.loads(subprocess.check_output([dimly, "model", file, "--cost", "--json"]))
        for file in export(model, make_inputs(*EXAMPLE), make_inputs(*SIZES[0]), folder)
    ]
    rows = [
        [counted_by_pytorch(model, inputs), *(counted_by_dimly(one, inputs) for one in reports)]
        for inputs in (make_inputs(*sizes) for sizes in SIZES)
    ]
    for row in rows:
        print("{:12} PyTorch {}, program {}, ONNX {}".format(name, *row), flush=True)
    return all(len(set(row)) == 1 for row in rows)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        results = [agrees(sys.argv[1], name, Path(folder)) for name in sys.argv[2:] or MODELS]
    print(f"{sum(results)} of {len(results)} models agree")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
