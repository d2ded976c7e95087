"""Prints the seconds that Grappler takes to infer the shapes of a SavedModel.

It runs under the Python that has TensorFlow: python -m bench.grappler_peer FILE ROUNDS
"""

import sys
from pathlib import Path

from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.grappler import _pywrap_tf_item as grappler

from bench.meters import best_call


def with_fetches(saved_model: bytes) -> bytes:
    """Grappler takes a MetaGraph, and the nodes to compute from one of its collections."""
    meta_graph = saved_model_pb2.SavedModel.FromString(saved_model).meta_graphs[0]
    outputs = meta_graph.signature_def["serving_default"].outputs.values()
    meta_graph.collection_def["train_op"].node_list.value.extend(info.name for info in outputs)
    return bytes(meta_graph.SerializeToString())


def infer(meta_graph: bytes) -> None:
    if not grappler.TF_GetOpProperties(grappler.TF_NewItem(meta_graph, True, False)):
        sys.exit("Grappler inferred nothing")


if __name__ == "__main__":
    prepared = with_fetches(Path(sys.argv[1]).read_bytes())
    print(min(best_call(lambda: infer(prepared), 0) for _ in range(int(sys.argv[2]))))
