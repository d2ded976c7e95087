"""Runs model.onnx with the library that is built from onnxruntime_op.cpp, whose path it takes."""

import sys
from pathlib import Path

import numpy
import onnxruntime

options = onnxruntime.SessionOptions()
options.register_custom_ops_library(sys.argv[1])
session = onnxruntime.InferenceSession(Path(__file__).with_name("model.onnx"), options)
print(session.get_outputs()[0].shape)

inputs = {"images": numpy.ones((2, 3, 32, 224), "f"), "weights": numpy.ones((768, 64), "f")}
print(session.run(None, inputs)[0].shape)
