"""Exports tiny models of real architectures, and scores dimly against runs at several sizes.

usage: architectures.py [NAME...]

It needs the dimly package, PyTorch, torchvision and transformers, and downloads nothing.
"""

import sys
from collections.abc import Callable
from typing import Any

import dimly.torch
import torch
import torchvision.models as vision
import transformers as hf
from runs import faults, from_file

AUTO = torch.export.Dim.AUTO
SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
TEXT = SMALL | {"intermediate_size": 24, "vocab_size": 50}
# The first is the example. Each is a batch and two lengths.
SIZES = [(3, 7, 10), (1, 7, 10), (2, 1, 5), (1, 1, 1), (4, 13, 2), (2, 30, 9)]


class First(torch.nn.Module):
    """Takes the inputs in order, and gives the first output."""

    def __init__(self, model: torch.nn.Module, *names: str) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.model(**dict(zip(self.names, inputs, strict=True)))[0]


def tokens(batch: int, length: int, _: int) -> tuple[torch.Tensor, ...]:
    return torch.randint(3, 50, (batch, length)), torch.ones(batch, length, dtype=torch.int64)


def two_texts(batch: int, length: int, other: int) -> tuple[torch.Tensor, ...]:
    return *tokens(batch, length, 0), torch.randint(3, 50, (batch, other))


def images(batch: int, height: int, width: int) -> tuple[torch.Tensor, ...]:
    return (torch.randn(batch, 3, 60 + 7 * height, 60 + 5 * width),)


def audio(batch: int, length: int, _: int) -> tuple[torch.Tensor, ...]:
    return (torch.randn(batch, 100 + 37 * length),)


def sequences(batch: int, length: int, other: int) -> tuple[torch.Tensor, ...]:
    return torch.randn(batch, length, 16), torch.randn(batch, other, 16)


def text_model(config: Any) -> torch.nn.Module:
    config.use_cache = False
    return First(hf.AutoModel.from_config(config), "input_ids", "attention_mask")


def bart() -> torch.nn.Module:
    sides = {"layers": 1, "attention_heads": 2, "ffn_dim": 24}
    both = {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sides.items()}
    config = hf.BartConfig(vocab_size=50, d_model=16, use_cache=False, **both)
    return First(hf.BartModel(config), "input_ids", "attention_mask", "decoder_input_ids")


def wav2vec2() -> torch.nn.Module:
    convolutions = {"conv_dim": (8, 8), "conv_stride": (5, 2), "conv_kernel": (10, 3)}
    config = hf.Wav2Vec2Config(**TEXT, **convolutions, num_conv_pos_embedding_groups=2)
    return First(hf.Wav2Vec2Model(config), "input_values")


def segformer() -> torch.nn.Module:
    config = hf.SegformerConfig(
        depths=[1, 1, 1, 1], hidden_sizes=[8, 8, 16, 16], num_attention_heads=[1, 1, 2, 2]
    )
    return First(hf.SegformerForSemanticSegmentation(config), "pixel_values")


def convnext() -> torch.nn.Module:
    stages = [(8, 16, 1), (16, None, 1)]
    return vision.ConvNeXt([vision.convnext.CNBlockConfig(*stage) for stage in stages])


MODELS: dict[str, tuple[Callable[[], torch.nn.Module], Callable[..., Any]]] = {
    "bart": (bart, two_texts),
    "bloom": (lambda: text_model(hf.BloomConfig(vocab_size=50, hidden_size=16, n_layer=1)), tokens),
    "convnext": (convnext, images),
    "deberta_v2": (
        lambda: text_model(
            hf.DebertaV2Config(
                **TEXT, relative_attention=True, position_buckets=8, pos_att_type=["p2c", "c2p"]
            )
        ),
        tokens,
    ),
    "gemma2": (
        lambda: text_model(
            hf.Gemma2Config(**TEXT, num_key_value_heads=1, head_dim=8, sliding_window=4)
        ),
        tokens,
    ),
    "gpt_neox": (lambda: text_model(hf.GPTNeoXConfig(**TEXT)), tokens),
    "segformer": (segformer, images),
    "shufflenet": (lambda: vision.ShuffleNetV2([2, 1, 1], [8, 16, 16, 32, 32]), images),
    "transformer": (lambda: torch.nn.Transformer(16, 2, 1, 1, 24, batch_first=True), sequences),
    "wav2vec2": (wav2vec2, audio),
}


def export(name: str) -> torch.export.ExportedProgram:
    make, inputs = MODELS[name]
    model, example = make().eval(), inputs(*SIZES[0])
    free = tuple(dict.fromkeys(range(tensor.ndim), AUTO) for tensor in example)
    return torch.export.export(
        model, example, dynamic_shapes=(free,) if isinstance(model, First) else free
    )


def score(name: str, program: torch.export.ExportedProgram) -> bool:
    found, checked = from_file(program), program.module()
    complaints = [
        str(problem) for problem in found.problems if problem.kind != "incomplete_constraints"
    ]
    complaints += [f"{value} is not resolved" for value in found.unresolved]
    if {**found} != {**dimly.torch.infer(program)}:
        complaints.append("the program in memory gives other types than its file")
    ran = []
    for sizes in SIZES:
        inputs = MODELS[name.removesuffix(" core")][1](*sizes)
        try:
            checked(*inputs)
        except (AssertionError, RuntimeError):
            continue
        ran.append(sizes)
        complaints += faults(program, found, inputs)
    print(f"{name}: {len(found)} values, {len(complaints)} complaints, at {ran}", flush=True)
    print("".join(f"  {complaint}\n" for complaint in complaints[:5]), end="")
    return not complaints


def main() -> int:
    passed = []
    for name in sys.argv[1:] or MODELS:
        program = export(name)
        passed += [score(name, program), score(f"{name} core", program.run_decompositions())]
    print(f"{sum(passed)} of {len(passed)} programs are complete and right")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
