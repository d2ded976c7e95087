"""Writes the cases of *.infer files for tensorflow_peer.cpp, builds that, and prints its path.

It runs under the Python that has TensorFlow: python -m bench.tensorflow_peer QUESTIONS FILE...
"""

import sys
from pathlib import Path

from recorder.case import Tensor, Value
from recorder.reader import read_nodes
from recorder.tf import shim
from recorder.tf.backend import TensorFlow

SOURCE = Path(__file__).with_suffix(".cpp")


def typed(value: Value) -> Value:
    """A case may leave out the element type of a tensor attribute, but a NodeDef's text may not."""
    return value._replace(dtype=value.dtype or "float32") if isinstance(value, Tensor) else value


def questions(files: list[Path]) -> list[str]:
    tensorflow = TensorFlow("tf", ())
    found = []
    for node in (node for file in files for node in read_nodes(file)):
        tensorflow.signatures(node.op)  # Questions need the kinds of its attributes.
        attrs = {name: typed(value) for name, value in node.attrs.items()}
        found.append(tensorflow.question(node._replace(attrs=attrs)))
    tensorflow.close()
    return found


def program() -> Path:
    package = shim.find_tensorflow()
    path = shim.cached_path(package, SOURCE, "")
    if not path.exists():
        shim.build(package, SOURCE, path, ["-O2", "-lbenchmark"])
    return path


if __name__ == "__main__":
    output, *inputs = map(Path, sys.argv[1:])
    output.write_text("\f".join(questions(inputs)))
    print(program())
