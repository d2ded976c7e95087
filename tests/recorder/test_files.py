"""Reading and writing *.infer files, and the command line's errors."""

from support import TOOLS, ScratchTest, recorder

from recorder import cli, notation
from recorder.case import Answer, RecorderError
from recorder.reader import read_nodes

CASES = [
    (
        'op tf.A(T=int32, s="a\\"#\\n", f=func("g"), shapes=[shape(?),shape([1,?])], b=true)',
        "?;int32[2,1]=[[1],[-2]];resource[]<float32[?,3],bool?> -> in0",
    ),
    (
        "op onnx.ml.B@3(v=tensor(float32[1]=[0.5]), t=type(seq(int64[2])), x=[-1.5]) outputs 2",
        'seq(float32[2],3);_;optional(seq(bool[]));map(int64,float32[]);string[]="é" -> in0',
    ),
    ("op aten.index.Tensor", "float32[2,3];list(_,int64[4]) -> in0"),
    ("op ort.C", "-> in0"),
    ("op my-domain.D@2", "? -> in0"),
    ('op "my domain".E outputs 1', "? -> in0"),
]
TEXT = "".join(f"{op}\n{case}\n" for op, case in CASES)


class FilesTest(ScratchTest):
    def reprinted(self, contents: str | bytes) -> list[tuple[str, str]]:
        return [
            (notation.op_line(node), notation.case_line(node, Answer(True, "in0")))
            for node in read_nodes(self.file("cases.infer", contents))
        ]

    def test_what_is_read_prints_the_same(self) -> None:
        self.assertEqual(self.reprinted(TEXT), CASES)

    def test_files_as_people_save_them(self) -> None:
        windows = TEXT.replace("\n", "\r\n")
        for contents in (windows.encode("utf-8-sig"), windows.encode("utf-16"), TEXT.rstrip()):
            self.assertEqual(self.reprinted(contents), CASES)

    def test_macros_quotes_and_comments(self) -> None:
        text = """use tf  # the pack
            test what's (this
            // a comment
            op A
            INFER_OK(op, "[1];" "?", "in0");  // another
            INFER_ERROR("a, b", op,
                        "[2]");
            "[3]" -> error"""
        cases = ["[1];? -> in0", "[2] -> in0", "[3] -> in0"]
        self.assertEqual(self.reprinted(text), [("op tf.A", case) for case in cases])

    def test_a_symbol_becomes_one_size(self) -> None:
        (node,) = read_nodes(self.file("cases.infer", "op A\n[n,min(a,b)//2,n] -> ?"))
        assert node.inputs[0] is not None and node.inputs[0].shape is not None
        first, _, last = node.inputs[0].shape
        self.assertTrue(first == last > 0)

    def test_a_symbol_in_an_attribute_or_a_length_becomes_that_size_too(self) -> None:
        text = (
            "op A(a=n, b=[n+1,min(n,2)], shape=shape)\n[n,n+1,min(n,2),shape];list([1]...,n) -> ?"
        )
        (node,) = read_nodes(self.file("cases.infer", text))
        sizes, items = node.inputs
        assert sizes is not None and sizes.shape is not None and items is not None
        n, more, least, shape = sizes.shape
        self.assertEqual(node.attrs, {"a": n, "b": [more, least], "shape": shape})
        self.assertEqual([item.shape for item in items.held], [(1,)] * n)

    def test_the_projects_own_cases_are_read(self) -> None:
        for path in (TOOLS.parent / "tests/cases").glob("*.infer"):
            self.assertTrue(read_nodes(path), path)

    def test_malformed_cases_name_their_line(self) -> None:
        for case in ("[1,2 -> ?", "[-4] -> ?", "int32[2]=[[1],[]] -> ?", "?=" + "[" * 5000):
            with self.assertRaisesRegex(RecorderError, r"cases\.infer:3: "):
                self.reprinted(f"op A\n\n{case}")

    def test_a_failed_write_leaves_the_old_file(self) -> None:
        path = self.file("old.infer", "old")
        with self.assertRaises(UnicodeEncodeError):
            cli.write_atomically(path, "new\ud800")
        self.assertEqual([file.read_text() for file in self.scratch.iterdir()], ["old"])

    def test_a_directory_gets_a_file_for_each_initial(self) -> None:
        cli.write(self.scratch, "#", {"Abs": "1", "Add": "2", "Mul": "3"})
        written = {file.name: file.read_text() for file in self.scratch.iterdir()}
        self.assertEqual(written, {"a.infer": "#12", "m.infer": "#3"})

    def test_ops_by_name_and_glob(self) -> None:
        ops = ["Abs", "Conv2D", "Conv3D"]
        self.assertEqual(cli.match_ops(["tf.Abs", "*3D"], ops, "tf"), ["Abs", "Conv3D"])
        with self.assertRaisesRegex(RecorderError, "did you mean Conv2D"):
            cli.match_ops(["Conv2d"], ops, "tf")

    def test_a_missing_framework_says_what_to_install(self) -> None:
        for pack, packages in (("tf", "tensorflow-cpu"), ("ort", "onnx onnxruntime")):
            result = recorder(pack, isolated=True)
            self.assertEqual(result.returncode, 2)
            self.assertIn(f"pip install {packages}", result.stderr)
