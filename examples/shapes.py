"""Infers an op, runs a conformance file and infers a model, with the Python package."""

from pathlib import Path

import dimly

CUSTOM_OP = Path(__file__).parent / "custom_op"

print(dimly.infer("onnx.MatMul", "[b,m,k];[k,n]"))
(joined,) = dimly.infer("onnx.Concat", ("b", None, 3), ("b", 7, "c"), axis=2)
print(joined.shape)

results = dimly.run_cases(CUSTOM_OP / "patchify.infer")
print(sum(result.passed for result in results), "of", len(results), "cases pass")

registry = dimly.Registry(CUSTOM_OP / "patchify.shape")
model = registry.infer_model(CUSTOM_OP / "model.onnx")
print(model["tokens"], "if", " and ".join(model.constraints))
print(model["tokens"].at(batch=8, height=224))
