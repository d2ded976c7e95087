"""<dimly/tensorflow.hpp> in TensorFlow. DIMLY_BUILT is the folder that CMake built in."""

import contextlib
import ctypes
import io
import itertools
import os
import runpy
import sys
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework.op_def_pb2 import OpDef
from tensorflow.python.framework import op_def_library, op_def_registry
from tensorflow.python.ops import handle_data_util

BUILT = Path(os.environ["DIMLY_BUILT"])
EXAMPLE = Path(__file__).parents[3] / "examples/custom_op"
PATCHIFY = str(BUILT / "example/libpatchify_tensorflow.so")
NAMES = (f"Custom{number}" for number in itertools.count())

library = ctypes.CDLL(str(BUILT / "libany_tensorflow_op.so"))
library.define_op.restype, library.outputs.restype = ctypes.c_bool, ctypes.c_char_p
Op = Callable[..., Any]


def caller_of(name: str) -> Op:
    """None stands for an attribute's default. The inputs tell their own types."""
    definition = op_def_registry.get(name)
    optional = {one.name for one in definition.attr if one.HasField("default_value")}
    defaults = dict.fromkeys(optional - {one.type_attr for one in definition.input_arg})
    return lambda **arguments: op_def_library.apply_op(name, **defaults | arguments)


def register(definition: OpDef, rules: str, rule: str, shape_input: int = -1) -> Op:
    definition.name = next(NAMES)
    data = definition.SerializeToString()
    assert library.define_op(data, len(data), rules.encode(), rule.encode(), shape_input)
    return caller_of(definition.name)


def define(definition: str, rule: str, shape_input: int = -1) -> Op:
    """The op takes the floats x and gives the floats y, before what `definition` adds."""
    ends = 'input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT }'
    parsed = text_format.Parse(ends + definition, OpDef())
    return register(parsed, f"pack custom\n{rule}", "custom.Op", shape_input)


def with_shipped_rule(name: str, shape_input: int = -1) -> Op:
    definition = OpDef()
    definition.CopyFrom(op_def_registry.get(name))
    return register(definition, "", f"tf.{name}", shape_input)


def with_own_function(name: str) -> Op:
    library.copy_op(name.encode(), (copy := next(NAMES)).encode())
    return caller_of(copy)


def given(*shape: int | None, dtype: tf.DType = tf.float32) -> tf.Tensor:
    return tf.compat.v1.placeholder(dtype, shape)


def held_by(handle: tf.Tensor) -> list[tuple[tf.DType, tf.TensorShape]]:
    items = handle_data_util.get_resource_handle_data(handle).shape_and_type
    return [(tf.as_dtype(item.dtype), tf.TensorShape(item.shape).as_list()) for item in items]


class Example(unittest.TestCase):
    def test_the_script(self) -> None:
        printed = io.StringIO()
        with mock.patch.object(sys, "argv", ["", PATCHIFY]), contextlib.redirect_stdout(printed):
            runpy.run_path(str(EXAMPLE / "run_tensorflow.py"))
        self.assertEqual(printed.getvalue(), "(None, 28, 768)\n(2, 28, 768)\n")

    def test_the_kernel_gives_the_inferred_shape(self) -> None:
        patchify = tf.load_op_library(PATCHIFY).patchify
        for n, c, h, w in [(2, 3, 8, 12), (1, 1, 4, 4), (0, 2, 4, 8), (2, 1, 0, 4)]:
            images = numpy.arange(n * c * h * w, dtype="f").reshape(n, c, h, w)
            tiles = images.reshape(n, c, h // 4, 4, w // 4, 4).transpose(0, 2, 4, 1, 3, 5)
            function = tf.function(lambda x: patchify(x, size=4), autograph=False)
            traced = function.get_concrete_function(tf.TensorSpec(images.shape))
            rows = traced(tf.constant(images))
            numpy.testing.assert_array_equal(rows, tiles.reshape(n, h * w // 16, c * 16))
            self.assertEqual(traced.output_shapes, rows.shape)

    def test_a_rejection_in_a_graph_and_at_a_run(self) -> None:
        patchify = tf.load_op_library(PATCHIFY).patchify
        words = "patches of 16 do not tile 40 by 32"
        with tf.Graph().as_default(), self.assertRaisesRegex(ValueError, words):
            patchify(given(None, 3, 40, 32))
        with self.assertRaisesRegex(tf.errors.InvalidArgumentError, words):
            patchify(tf.ones([1, 3, 40, 32]))


class InGraph(unittest.TestCase):
    def setUp(self) -> None:
        graph = contextlib.ExitStack()
        graph.enter_context(tf.Graph().as_default())
        self.addCleanup(graph.close)

    def test_origins_are_those_of_tensorflows_own_functions(self) -> None:
        unranked = tf.compat.v1.placeholder(tf.float32)
        cases = [
            ("Relu", {"features": unranked}, "in0"),
            (
                "MatMul",
                {"a": given(3, None), "b": given(None, 3), "transpose_a": True},
                "[d0_1,d1_1]",
            ),
            ("AddN", {"inputs": [given(1, None), given(None, 2)]}, "[d0_0,d1_1]"),
            ("ConcatV2", {"values": [given(None, 2), given(None, 3)], "axis": 1}, "[d0_0,5]"),
            ("Transpose", {"x": given(None, 2, None), "perm": [2, 0, 1]}, "[d0_2,d0_0,d0_1]"),
            ("Unpack", {"value": given(2, None), "num": 2}, "[d0_1];[d0_1]"),
            ("TopKV2", {"input": given(None, 9), "k": 4}, "[d0_0,4];[d0_0,4]"),
            ("Unique", {"x": given(None)}, "[?];in0"),
            ("Sum", {"input": unranked, "reduction_indices": [0]}, "?"),
            ("Pad", {"input": given(0, 1), "paddings": [[1, 2], [0, 0]]}, "[3,d0_1]"),
        ]
        for name, arguments, expected in cases:
            for op in (with_own_function(name), with_shipped_rule(name)):
                with self.subTest(name):
                    op(**arguments)
                    self.assertEqual(library.outputs().decode(), expected)

    def test_attributes_of_every_kind(self) -> None:
        kinds = {"by": "int", "pads": "list(int)", "scale": "float", "flip": "bool"}
        kinds |= {"mode": "string", "modes": "list(string)", "to": "type", "types": "list(type)"}
        kinds |= {"like": "shape", "likes": "list(shape)", "counts": "tensor", "unread": "int"}
        op = define(
            "".join(f'attr {{ name: "{name}" type: "{kind}" }}' for name, kind in kinds.items())
            + 'attr { name: "last" type: "int" default_value { i: 11 } }',
            """op Op {
              attr by: int, pads: [int], scale: float, flip: bool, mode: string, modes: [string]
              attr to: dtype, types: [dtype], like: shape, likes: [shape], counts: tensor, last: int
              ? -> [by, sum(pads), int(8 * scale), int(flip), len(mode), len(modes[1]), bits(to),
                    bits(types[0]), *like, *likes[1], *elements(counts), last]
            }""",
        )
        values = {"by": 5, "pads": [], "scale": 0.5, "flip": True, "mode": "abc"}
        values |= {"modes": ["", "ab"], "to": tf.half, "types": [tf.complex128], "unread": 1}
        values |= {"like": [None, 3], "likes": [None, [0]], "counts": tf.make_tensor_proto([6, 7])}
        shape = op(x=given(), **values).shape.as_list()
        self.assertEqual(shape, [5, 0, 4, 1, 3, 2, 16, 128, None, 3, 0, 6, 7, 11])

    def test_contents_of_constants(self) -> None:
        op = define(
            'input_arg { name: "k" type_attr: "K" } attr { name: "K" type: "type" }',
            """op Op(x, k) -> any {
              ?; [2] -> [len(e) if kind(e) == "string" else int(e) for e in elements(k)]
            }""",
        )
        for constant in [tf.constant([1, 0], dtype) for dtype in (tf.uint8, tf.int64, tf.float64)]:
            self.assertEqual(op(x=given(), k=constant).shape, [1, 0])
        self.assertEqual(op(x=given(), k=[True, False]).shape, [1, 0])
        self.assertEqual(op(x=given(), k=["a", ""]).shape, [1, 0])
        self.assertEqual(op(x=given(), k=tf.shape(given(4, 5)) + 1).shape, [5, 6])
        self.assertEqual(op(x=given(), k=given(2, dtype=tf.int32)).shape.as_list(), [None, None])

    def test_contents_of_a_shape_that_is_known_in_part(self) -> None:
        dims = tf.stack([tf.shape(given(None))[0], 4])
        self.assertEqual(with_shipped_rule("Fill")(dims=dims, value=0).shape.as_list(), [None] * 2)
        fill = with_shipped_rule("Fill", shape_input=0)
        self.assertEqual(fill(dims=dims, value=0).shape.as_list(), [None, 4])
        self.assertEqual(fill(dims=[0, 1], value=0).shape, [0, 1])
        self.assertIsNone(fill(dims=given(None, dtype=tf.int32), value=0).shape.rank)

    def test_handle_data(self) -> None:
        handle = with_shipped_rule("VarHandleOp")(dtype=tf.half, shape=[None, 3])
        self.assertEqual(held_by(handle), [(tf.half, [None, 3])])
        self.assertEqual(tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.half).shape[1], 3)
        read = with_shipped_rule("ReadVariableOp")
        theirs = tf.raw_ops.VarHandleOp(dtype=tf.int64, shape=[2, None])
        self.assertEqual(read(resource=theirs, dtype=tf.int64).shape.as_list(), [2, None])

    def test_a_list_that_passes_through_stays_a_list(self) -> None:
        made = tf.raw_ops.TensorListFromTensor(tensor=given(4, 3), element_shape=[3])
        passed = with_shipped_rule("Identity")(input=made)
        data = handle_data_util.get_resource_handle_data
        self.assertEqual(held_by(passed), [(tf.float32, [3])])
        self.assertEqual(data(passed), data(made))

    def test_versions(self) -> None:
        rules = "pack custom\nop Op@1 { ? -> [1] }\nop Op@2 { ? -> [2] }\nop Op@99999 { ? -> [3] }"
        definition = op_def_registry.get("Relu")
        for rule, expected in [("custom.Op", [2]), ("custom.Op@1", [1])]:
            op = register(OpDef.FromString(definition.SerializeToString()), rules, rule)
            self.assertEqual(op(features=given()).shape, expected)

    def test_a_mistake_names_its_place(self) -> None:
        with self.assertRaisesRegex(tf.errors.InternalError, r"custom\.Op"):
            define("", "op Oq { s -> s }")(x=given())
        op = define('attr { name: "by" type: "string" }', "op Op { attr by = 1\n ? -> [by] }")
        with self.assertRaisesRegex(tf.errors.InternalError, "'by' must be of kind int"):
            op(x=given(), by="two")


if __name__ == "__main__":
    unittest.main()
