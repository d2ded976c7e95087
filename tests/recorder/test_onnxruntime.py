"""The onnxruntime back end, where onnx and onnxruntime are installed."""

import importlib.util
import unittest
from pathlib import Path

from support import ScratchTest, recorder

from recorder.case import Answer
from recorder.reader import read_nodes

INSTALLED = all(importlib.util.find_spec(name) for name in ("onnx", "onnxruntime"))
EXTENSIONS = importlib.util.find_spec("onnxruntime_extensions")


@unittest.skipUnless(INSTALLED, "needs onnx and onnxruntime")
class OnnxRuntimeTest(ScratchTest):
    def answer(self, op: str, inputs: str) -> Answer:
        from recorder.ort.backend import OnnxRuntime

        (node,) = read_nodes(self.file("case.infer", f"op onnx.{op}\n{inputs}"))
        backend = OnnxRuntime("onnx", [], {})
        self.addCleanup(backend.close)
        backend.signatures(node.op)
        answer = backend.ask(node)
        assert answer is not None
        return answer

    def test_contents_of_small_integer_tensors(self) -> None:
        answer = self.answer("Add@14", "int64[2]=[1,2];int64[]=5")
        self.assertEqual(answer.text, "int64[2]=[6,7]")

    def test_types_that_numpy_lacks(self) -> None:
        self.assertEqual(self.answer("Cast@13(to=16)", "float32[3]").text, "bfloat16[3]")

    def test_sequences(self) -> None:
        answer = self.answer("SplitToSequence@11", "float32[5,3];int64[]=2")
        self.assertEqual(answer.text, "seq(float32[*,3],3)")

    def test_a_node_without_a_clear_truth_is_not_run(self) -> None:
        op = 'MaxPool@12(auto_pad="SAME_UPPER", dilations=[2], kernel_shape=[2])'
        self.assertFalse(self.answer(op, "float32[1,1,8]").ok)

    def test_sizes_that_depend_on_data(self) -> None:
        for case in self.cases("onnx", "NonZero"):
            self.assertRegex(case, r"^[^=]* -> int64\[\d,\*\]$")

    def test_finds_valid_nodes_of_a_hard_op(self) -> None:
        self.assertEqual(len(self.cases("onnx", "LSTM", "--cases", "4")), 4)

    def rejections(self, op: str, inputs: str) -> list[str]:
        valid = self.file("valid.infer", f"op onnx.{op}\n{inputs} -> *")
        result = recorder("onnx", "--rejections", "--from", valid, "--cases", "30")
        return [line for line in result.stdout.splitlines() if " -> " in line]

    def test_rejections_are_one_change_from_a_valid_node(self) -> None:
        cases = self.rejections("MatMul@13", "float32[2,3];float32[3,4]")
        self.assertGreater(len(cases), 1)
        for case in cases:
            self.assertRegex(case, r"^(float32\[2,3\];.*|.*;float32\[3,4\]) -> error  # \w")

    def test_a_node_without_a_version_has_the_newest(self) -> None:
        self.assertGreater(len(self.rejections("MatMul", "float32[2,3];float32[3,4]")), 1)

    def test_a_node_that_does_not_run_gives_no_rejections(self) -> None:
        self.assertEqual(self.rejections("MatMul@13", "float32[2,3];float32[5,4]"), [])

    def test_a_limit_of_the_runtime_is_no_rejection(self) -> None:
        self.assertEqual(self.rejections("LRN@13(size=3)", "float32[1,4,2,2]"), [])

    def test_rejections_need_no_given_cases(self) -> None:
        cases = self.cases("onnx", "Det", "--rejections", "--cases", "2")
        self.assertEqual([" -> error" in case for case in cases], [True, True])

    def test_a_missing_library_is_an_error(self) -> None:
        example = self.file("case.infer", "op mine.A\nfloat32[2] -> ?")
        result = recorder(
            "onnx", "--library", self.scratch / "no.so", "--as", "mine", "--from", example
        )
        self.assertEqual(result.returncode, 2)
        self.assertIn("cannot load a custom-op library", result.stderr)

    @unittest.skipUnless(EXTENSIONS, "needs onnxruntime-extensions, as a library of custom ops")
    def test_a_custom_op(self) -> None:
        assert EXTENSIONS is not None and EXTENSIONS.origin is not None
        library = next(Path(EXTENSIONS.origin).parent.glob("_extensions_pydll*.so"))
        example = self.file("case.infer", "op ai.onnx.contrib.StringUpper\nstring[2] -> ?")
        cases = self.cases(
            "onnx", "--library", library, "--as", "ai.onnx.contrib", "--from", example
        )
        self.assertGreater(len(cases), 3)
        for case in cases:
            self.assertRegex(case, r"^(string\[.*\]) -> \1$")
