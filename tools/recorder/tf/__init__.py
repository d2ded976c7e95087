"""The back end for TensorFlow's shape functions."""
