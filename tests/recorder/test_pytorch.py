"""The PyTorch back end, where torch is installed."""

import importlib.util
import unittest
from random import Random

from support import ScratchTest

from recorder.case import Node
from recorder.reader import read_nodes
from recorder.recording import record, record_rejections


@unittest.skipUnless(importlib.util.find_spec("torch"), "needs torch")
class PyTorchTest(ScratchTest):
    def setUp(self) -> None:
        from recorder.pytorch.backend import PyTorch

        super().setUp()
        self.backend = PyTorch([])
        self.addCleanup(self.backend.close)

    def node(self, op: str, inputs: str) -> Node:
        (node,) = read_nodes(self.file("case.infer", f"op aten.{op}\n{inputs}"))
        self.backend.signatures(node.op)
        return node

    def recorded(self, op: str, inputs: str) -> str | None:
        node = self.node(op, inputs)
        answer = self.backend.ask(node)
        assert answer is not None and answer.ok
        case = self.backend.confirm(node, answer, Random(0))
        return case and case[1].text

    def test_lists_and_gaps(self) -> None:
        self.assertEqual(self.recorded("index.Tensor", "int8[2,3];list(_,int64[5])"), "int8[2,5]")
        pieces = self.recorded("split.Tensor(split_size=2)", "bool[3]")
        self.assertEqual(pieces, "list(bool[2],bool[1])")

    def test_a_number_keeps_its_python_type(self) -> None:
        for number, dtype in (("true", "bool"), ("1", "int64"), ("1.0", "float32")):
            self.assertEqual(self.recorded(f"add.Scalar(other={number})", "bool[]"), f"{dtype}[]")

    def test_sizes_that_depend_on_data(self) -> None:
        self.assertEqual(self.recorded("nonzero", "float32[2,3]"), "int64[*,2]")
        self.assertEqual(self.recorded("_unique", "int32[4]"), "int32[*];*")

    def test_a_call_that_the_meta_kernel_refuses_is_left_out(self) -> None:
        op = "native_batch_norm(training=true, momentum=0.1, eps=0.1)"
        self.assertIsNone(self.recorded(op, "float32[2,3];float32[5]"))

    def test_finds_valid_nodes(self) -> None:
        cases = record(self.backend, "conv2d", [], seed=1, cases=3).cases
        self.assertEqual([answer.ok for _, answer in cases], [True] * 3)

    def test_rejections_are_one_change_from_a_valid_node(self) -> None:
        valid = self.node("cat", "list(float32[2,3],float32[4,3])")
        cases = record_rejections(self.backend, "cat", [valid], seed=1, cases=9).cases
        self.assertGreater(len(cases), 1)
        for node, answer in cases:
            self.assertFalse(answer.ok)
            self.assertEqual(len(set(node.inputs[0].held) - set(valid.inputs[0].held)), 1)

    def test_an_op_that_opens_a_file_is_never_run(self) -> None:
        path = self.file("weights", "")
        node = self.node(f'from_file(filename="{path}", shared=true, size=4)', "-> float32[4]")
        self.assertFalse(self.backend.ask(node).ok)
        self.assertEqual(path.stat().st_size, 0)
