"""Patchify in onnx's checker, its shape inference and its reference runtime."""

from pathlib import Path
from typing import Any

import dimly
import numpy
import onnx
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

HERE = Path(__file__).parent
dimly.onnx.register_schema("com.example.Patchify", dimly.Registry(HERE / "patchify.shape"))


class Patchify(OpRun):
    op_domain = "com.example"

    def _run(self, images: Any, size: int = 16) -> tuple[Any]:
        n, c, h, w = images.shape
        tiles = images.reshape(n, c, h // size, size, w // size, size).transpose(0, 2, 4, 1, 3, 5)
        return (tiles.reshape(n, (h // size) * (w // size), c * size * size),)


model = onnx.load(HERE / "model.onnx")
onnx.checker.check_model(model, full_check=True)
print(onnx.printer.to_text(onnx.shape_inference.infer_shapes(model).graph).splitlines()[0])

inputs = {"images": numpy.ones((2, 3, 32, 224), "f"), "weights": numpy.ones((768, 64), "f")}
(tokens,) = ReferenceEvaluator(model, new_ops=[Patchify]).run(None, inputs)
print(numpy.shape(tokens))
