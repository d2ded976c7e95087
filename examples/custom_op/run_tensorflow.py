"""Uses the library that is built from tensorflow_op.cpp, whose path it takes."""

import sys

import tensorflow as tf

patchify = tf.load_op_library(sys.argv[1]).patchify
traced = tf.function(lambda x: patchify(x)).get_concrete_function(tf.TensorSpec([None, 3, 32, 224]))
print(traced.output_shapes)
print(traced(tf.ones([2, 3, 32, 224])).shape)
