"""The TensorFlow back end, where TensorFlow is installed."""

import importlib.util
import subprocess
import unittest
from pathlib import Path
from random import Random

from support import ScratchTest, recorder

from recorder.case import Answer, Node
from recorder.reader import read_nodes
from recorder.tf import shim
from recorder.tf.backend import TensorFlow


@unittest.skipUnless(importlib.util.find_spec("tensorflow"), "needs tensorflow-cpu")
class TensorFlowTest(ScratchTest):
    backend: TensorFlow

    @classmethod
    def setUpClass(cls) -> None:
        cls.backend = TensorFlow("tf", [])
        cls.addClassCleanup(cls.backend.close)

    def node(self, op: str, inputs: str) -> Node:
        (node,) = read_nodes(self.file("case.infer", f"op tf.{op}\n{inputs}"))
        self.backend.signatures(node.op)
        return node

    def answer(self, op: str, inputs: str) -> Answer:
        answer = self.backend.ask(self.node(op, inputs))
        assert answer is not None
        return answer

    def test_origins_and_types(self) -> None:
        self.assertEqual(self.answer("Relu(T=float32)", "[2,?]").text, "in0")
        self.assertEqual(self.answer("MatMul(T=float16)", "[2,3];[3,?]").text, "float16[d0_0,d1_1]")

    def test_constants(self) -> None:
        answer = self.answer("Reshape(T=bool)", "[2,6];int32[2]=[-1,4]")
        self.assertEqual(answer, Answer(True, "bool[3,4]", wanted=(1,)))

    def test_an_empty_constant(self) -> None:
        self.assertEqual(self.answer("Reshape(T=bool)", "[1];int32[0]=[]").text, "bool[]")

    def test_handle_data(self) -> None:
        answer = self.answer("Identity(T=resource)", "[]<int64[5,?]>")
        self.assertEqual(answer.text, "in0<int64[5,?]>")

    def test_errors_come_without_the_node(self) -> None:
        answer = self.answer("MatMul(T=float32)", "[2];[3,4]")
        self.assertEqual(answer, Answer(False, "Shape must be rank 2 but is rank 1"))

    def test_an_answer_that_changes_is_dropped(self) -> None:
        node = self.node("Relu(T=float32)", "[2]")
        self.assertIsNotNone(self.backend.confirm(node, Answer(True, "in0"), Random(1)))
        self.assertIsNone(self.backend.confirm(node, Answer(True, "float32[2]"), Random(1)))

    def test_internal_ops_need_their_underscore(self) -> None:
        self.assertIn("op tf._HostRecv(", recorder("tf", "_Host*Recv").stdout)
        self.assertIn("has no op", recorder("tf", "*HostRecv").stderr)

    def test_negative_and_overflowed_sizes_are_dropped(self) -> None:
        node = self.node("Relu(T=float32)", "[2]")
        for text in ("float32[-3]", "float32[4611686018427387904]"):
            self.assertFalse(self.backend.is_clear(node, Answer(True, text)))

    def test_a_custom_op_that_sometimes_aborts(self) -> None:
        package, library = shim.find_tensorflow(), self.scratch / "ops.so"
        source = Path(__file__).with_name("custom_op.cpp")
        flags = [f"-I{package}/include", f"-L{package}", f"-l:{shim.LIBRARIES[1]}"]
        subprocess.run(["c++", "-shared", "-fPIC", source, "-o", library, *flags], check=True)
        result = recorder("tf", "--library", library, "--as", "mine", "--cases", "20")
        self.assertIn("op mine.PassMatrix\n", result.stdout)
        self.assertRegex(result.stdout, r"\[\d+,\d+\] -> in0")
        self.assertIn('error "Shape must be rank 2 but is rank 1"', result.stdout)
        self.assertNotIn("is rank 3", result.stdout)
        self.assertIn("of 1 ops", result.stderr)
