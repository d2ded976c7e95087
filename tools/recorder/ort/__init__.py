"""The back end that runs nodes on onnxruntime."""
