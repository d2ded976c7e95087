"""Exports the README's model, examples/wav2vec2.onnx: wav2vec 2.0 Base without its weights.

It needs PyTorch, transformers and onnx, and downloads nothing.
"""

import io
from pathlib import Path

import onnx
import torch
import transformers

EXAMPLE = Path(__file__).parents[2] / "examples" / "wav2vec2.onnx"


def exported() -> onnx.ModelProto:
    """The weights come out as further inputs."""
    model = transformers.Wav2Vec2ForCTC(transformers.Wav2Vec2Config()).eval()
    file = io.BytesIO()
    torch.onnx.export(
        model,
        (torch.zeros(2, 800),),
        file,
        dynamo=False,
        export_params=False,
        do_constant_folding=False,
        opset_version=17,
        input_names=["audio"],
        output_names=["logits"],
        dynamic_axes={"audio": {0: "batch", 1: "samples"}},
    )
    return onnx.load_from_string(file.getvalue())


def store_weights_elsewhere(graph: onnx.GraphProto) -> None:
    for weight in graph.input[1:]:
        declared = weight.type.tensor_type
        graph.initializer.add(
            name=weight.name,
            data_type=declared.elem_type,
            dims=[size.dim_value for size in declared.shape.dim],
            data_location=onnx.TensorProto.EXTERNAL,
            external_data=[{"key": "location", "value": "wav2vec2.weights"}],
        )
    del graph.input[1:]


if __name__ == "__main__":
    example = exported()
    store_weights_elsewhere(example.graph)
    example.graph.output[0].type.tensor_type.ClearField("shape")
    onnx.save(example, EXAMPLE)
