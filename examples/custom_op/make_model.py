"""Writes model.onnx, in which a standard op follows the custom one. It needs onnx."""

from pathlib import Path

import onnx

MODEL = """
<ir_version: 9, opset_import: ["": 18, "com.example": 1]>
embedding (float[batch,3,height,224] images, float[768,64] weights) => (float[?,?,?] tokens) {
  patches = com.example.Patchify <size = 16> (images)
  tokens = MatMul(patches, weights)
}
"""

onnx.save(onnx.parser.parse_model(MODEL), Path(__file__).with_name("model.onnx"))
