"""Writes the TensorFlow graphs beside this file. It needs TensorFlow, and the tests do not."""

import shutil
from pathlib import Path

import tensorflow as tf
from tensorflow.python.framework import convert_to_constants

HERE = Path(__file__).parent


class Tagger(tf.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        self.table = tf.Variable(tf.zeros([10, 4]), name="table")

    def tag(self, tokens: tf.Tensor) -> dict[str, tf.Tensor]:
        steps = tf.gather(self.table, tf.transpose(tokens))
        states = tf.scan(lambda state, step: tf.tanh(state + step), steps)
        return {"scores": tf.transpose(states, [1, 0, 2])}


def main() -> None:
    tagger = Tagger()
    tokens = tf.TensorSpec([None, None], tf.int32, "tokens")
    tag = tf.function(tagger.tag).get_concrete_function(tokens)
    tf.saved_model.save(tagger, str(HERE / "tagger"), signatures=tag)
    for unread in ("variables", "assets"):
        shutil.rmtree(HERE / "tagger" / unread)
    (HERE / "tagger/fingerprint.pb").unlink()
    frozen = convert_to_constants.convert_variables_to_constants_v2(tag)
    (HERE / "tagger_lowered.pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())


if __name__ == "__main__":
    main()
