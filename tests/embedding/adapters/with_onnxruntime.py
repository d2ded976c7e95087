"""<dimly/onnxruntime.hpp> in onnxruntime. DIMLY_BUILT is the folder that CMake built in."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy
import onnx
import onnxruntime
import pytest
from onnx import TensorProto
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument

BUILT = Path(os.environ["DIMLY_BUILT"])
EXAMPLE = Path(__file__).parents[3] / "examples/custom_op"
PATCHIFY, ANY_OP = BUILT / "example/libpatchify_onnxruntime.so", BUILT / "libany_onnxruntime_op.so"


def session_for(library: Path, inputs: str, nodes: str) -> onnxruntime.InferenceSession:
    """The values whose names start with y are the outputs, and declare nothing."""
    opsets = '["": 18, "test": 9, "com.example": 1]'
    text = f"<ir_version: 9, opset_import: {opsets}> graph ({inputs}) => () {{ {nodes} }}"
    model = onnx.parser.parse_model(text)
    names = [name for node in model.graph.node for name in node.output if name.startswith("y")]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(str(library))
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def define(
    rules: str,
    inputs: str = "r",
    outputs: str = "r",
    types: Sequence[int] = (TensorProto.FLOAT,) * 3,
    version: int = 1,
) -> None:
    define_op = ctypes.CDLL(str(ANY_OP)).define_op
    define_op.restype = ctypes.c_bool
    text, codes = f"pack test\nuse onnx\n{rules}", (ctypes.c_int * len(types))(*types)
    assert define_op(text.encode(), version, inputs.encode(), outputs.encode(), codes)


def shapes(inputs: str, nodes: str) -> list[list[int | str | None]]:
    return [output.shape for output in session_for(ANY_OP, inputs, nodes).get_outputs()]


def test_the_example() -> None:
    command = [sys.executable, EXAMPLE / "run_onnxruntime.py", PATCHIFY]
    printed = subprocess.check_output(command, text=True)
    assert printed == "['batch', '14*(height//16)', 64]\n(2, 28, 64)\n"


@pytest.mark.parametrize(
    ("n", "c", "h", "w"), [(2, 3, 8, 12), (1, 1, 4, 4), (0, 2, 4, 8), (2, 1, 0, 4)]
)
def test_the_examples_kernel(n: int, c: int, h: int, w: int) -> None:
    node = "y = com.example.Patchify<size=4>(x)"
    session = session_for(PATCHIFY, f"float[{n},{c},{h},{w}] x", node)
    images = numpy.arange(n * c * h * w, dtype="f").reshape(n, c, h, w)
    tiles = images.reshape(n, c, h // 4, 4, w // 4, 4).transpose(0, 2, 4, 1, 3, 5)
    (rows,) = session.run(None, {"x": images})
    numpy.testing.assert_array_equal(rows, tiles.reshape(n, h * w // 16, c * 16))
    assert list(rows.shape) == session.get_outputs()[0].shape


def test_a_rejection_at_loading_and_at_a_run() -> None:
    node = "[cut] y = com.example.Patchify(x)"
    with pytest.raises(Fail, match=r"\(cut\).*patches of 16 do not tile 40 by 32"):
        session_for(PATCHIFY, "float[n,3,40,32] x", node)
    session = session_for(PATCHIFY, "float[n,3,h,32] x", node)
    with pytest.raises(InvalidArgument, match="patches of 16 do not tile 40 by 32"):
        session.run(None, {"x": numpy.ones((1, 3, 40, 32), "f")})


@pytest.mark.parametrize(
    ("option", "answer"), [("--seed=1", "float32["), ("--rejections", "error")]
)
def test_the_recorder_runs_the_example(option: str, answer: str, tmp_path: Path) -> None:
    (tmp_path / "one.infer").write_text("op com.example.Patchify(size=2)\nfloat32[1,3,4,6] -> *")
    command = [sys.executable, EXAMPLE.parents[1] / "tools/recorder", "onnx", option, "--cases=2"]
    command += ["--library", PATCHIFY, "--as", "com.example", "--from", tmp_path / "one.infer"]
    assert subprocess.check_output(command, text=True).count(f" -> {answer}") == 2


def test_attributes_of_every_kind() -> None:
    define("""op Op(x) -> float32 {
      attr by = 1, pads = [1, 1], scale = 1.0, scales = [1.0], mode = "same", modes = ["a"]
      attr flip = false, counts?: tensor
      ? -> [by, sum(pads), int(8 * scale), len(scales), len(mode), *[len(m) for m in modes],
            int(flip), *(elements(counts) ?? [])]
    }""")
    assert shapes("float[1] x", "y = test.Op(x)") == [[1, 2, 8, 1, 4, 1, 0]]
    given = 'by=5, pads: ints = [], scale=0.5, scales=[1.0, 2.0], mode="", modes=["ab", "cde"]'
    given += ", flip=1, counts=int64[2] {6, 7}, unread=1"
    assert shapes("float[1] x", f"y = test.Op<{given}>(x)") == [[5, 0, 4, 2, 0, 2, 3, 1, 6, 7]]
    with pytest.raises(Fail, match="attribute 'by' must be of kind int"):
        shapes("float[1] x", 'y = test.Op<by="two">(x)')


def test_element_types() -> None:
    rule = "op Op(x: T; to?: int | dtype) -> U { type U = element_type(to, T)\n s -> s }"
    define(rule, types=[TensorProto.UNDEFINED])
    for code in [code for name, code in TensorProto.DataType.items() if 0 < code <= 20]:
        if code not in (TensorProto.COMPLEX64, TensorProto.COMPLEX128):
            name = TensorProto.DataType.Name(code).lower()
            for inputs, given in [(f"{name}[2] x", ""), ("float[2] x", f"<to={code}>")]:
                (output,) = session_for(ANY_OP, inputs, f"y = test.Op{given}(x)").get_outputs()
                assert output.type.lower() == f"tensor({name})"
    define("op Op { s -> s }", types=[TensorProto.INT8])
    (output,) = session_for(ANY_OP, "float[2] x", "y = test.Op(x)").get_outputs()
    assert (output.type, output.shape) == ("tensor(int8)", [2])


def test_optional_and_variadic_inputs() -> None:
    define("op Op(x: T, a?: T, b?: T) -> T { ?; ?; ? -> [int(given(a)), int(given(b))] }", "roo")
    nodes = 'y = test.Op(x) y1 = test.Op(x, x) y2 = test.Op(x, "", x)'
    assert shapes("float[1] x", nodes) == [[0, 0], [1, 0], [0, 1]]
    define("op Op(xs: T...) -> T { [each n]... -> [sum(n)] }", "v")
    assert shapes("float[n] a, float[2] b", "y = test.Op(a, b, a)") == [["2*n+2"]]


def test_optional_and_variadic_outputs() -> None:
    define("op Op(x: T) -> T, T?, T? { [n] -> [outputs]; [n]; [n, n] }", outputs="roo")
    assert shapes("float[n] x", "y = test.Op(x)") == [[1]]
    assert shapes("float[n] x", "y, y1 = test.Op(x)") == [[2], ["n"]]
    assert shapes("float[n] x", 'y, "", y2 = test.Op(x)') == [[3], ["n", "n"]]
    define("op Op(x: T; sizes: [int]) -> T... { ? -> *[[n] for n in sizes] }", outputs="v")
    assert shapes("float[n] x", "y, y1 = test.Op<sizes=[0, 4]>(x)") == [[0], [4]]


def test_an_unknown_rank_is_not_taken_for_a_scalar() -> None:
    define("op Op(x: T) -> T, T { [*rest, n] -> [len(rest)]; [n, 2] }", outputs="rr")
    ranks, pairs = shapes("float[] x", "y, y1 = test.Op(x)")
    assert (type(ranks[0]), type(pairs[0]), pairs[1]) == (str, str, 2)


def test_names_pass_through_as_they_are() -> None:
    define("op Op(x: T) -> T { [a, b] -> [b, a] }")
    assert shapes('float["batch size","a+b"] x', "y = test.Op(x)") == [["a+b", "batch size"]]


def test_sizes_that_depend_on_data_share_a_name_only_if_they_are_equal() -> None:
    rule = "op Op(x: T) -> T, T { [n] -> [k, ?]; [k, ?] where { k = fresh(0, n) } }"
    define(rule, outputs="rr")
    nodes = "y, y1 = test.Op(x) y2, other = test.Op(x) y3 = Concat<axis=0>(y, y)"
    (k, a), (same, b), (another, c), joined = shapes("float[n] x", nodes)
    assert k == same and len({k, another, a, b, c}) == 5
    assert not isinstance(joined[0], int)


def test_nothing_is_assumed() -> None:
    define("op Op(x: T) -> T { [n] -> [n if assume n % 3 == 0 else ?, 2] }")
    ((size, two),) = shapes("float[n] x", "y = test.Op(x)")
    assert (size != "n", two) == (True, 2)


@pytest.mark.parametrize(("version", "expected"), [(2, 2), (4, 2), (5, 5)])
def test_the_rule_of_the_ops_first_version(version: int, expected: int) -> None:
    define("op Op@2 { ? -> [2] }\nop Op@5 { ? -> [5] }", version=version)
    assert shapes("float[1] x", "y = test.Op(x)") == [[expected]]


def test_a_missing_rule() -> None:
    define("op Oq { s -> s }")
    with pytest.raises(Fail, match=r"test\.Op"):
        shapes("float[1] x", "y = test.Op(x)")
