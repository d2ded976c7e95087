"""The back end that runs ATen ops in PyTorch."""
