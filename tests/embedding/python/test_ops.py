"""Ops, types and rules from Python."""

import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import dimly
import numpy as np
import pytest
from dimly import Type


@pytest.mark.parametrize(
    "inputs",
    [
        ("[b,?,k];[k,3]",),
        ("[b,?,k]", "[k,3]"),
        (("b", None, "k"), ["k", np.int64(3)]),
        ([("b", None, "k"), "[k,3]"],),
        (Type(("b", None, "k")), Type.parse("[k,3]")),
    ],
)
def test_forms_of_inputs(inputs: tuple[Any, ...]) -> None:
    (output,) = dimly.infer("onnx.MatMul", *inputs)
    assert output.shape == ("b", None, 3)


def test_scalars_absent_inputs_and_arrays() -> None:
    assert str(dimly.infer("onnx.Clip", (2,), None, ())) == "[2]"
    result = dimly.infer("onnx.Reshape", np.zeros((30, 20), np.float32), np.array([-1, 100]))
    assert str(result) == "float32[6,100]"


def test_a_result_is_the_next_input() -> None:
    halves = dimly.infer("onnx.Split@13 outputs 2", ("2*n", 3))
    assert str(halves) == "[n,3];[n,3]"
    assert str(dimly.infer("onnx.Concat", halves, axis=1)) == "[n,6]"


def test_facts_and_assumptions() -> None:
    assert dimly.infer("onnx.MatMul", "[n,k];[768,2]").facts == ("k == 768",)
    registry = dimly.Registry()
    registry.load_text("op Head { [n] -> [2 if assume n >= 2 else n] }")
    assert registry.infer("Head", "[n]").assumptions == ("n >= 2",)


@pytest.mark.parametrize("to", [7, "int64", dimly.DType("int64"), np.int64, np.dtype("int64")])
def test_forms_of_element_types(to: Any) -> None:
    assert str(dimly.infer("onnx.Cast", "float32[2]", to=to)) == "int64[2]"


def test_other_attributes() -> None:
    assert str(dimly.infer("onnx.Transpose", (1, 2, 3), perm=(2, 0, 1))) == "[3,1,2]"
    assert str(dimly.infer("onnx.Transpose", (1, 2, 3), perm=np.array([2, 0, 1]))) == "[3,1,2]"
    assert str(dimly.infer("onnx.Transpose", (1, 2), perm=None)) == "[2,1]"
    assert str(dimly.infer("onnx.Einsum", (1, 2), equation="ij->j")) == "[2]"
    assert str(dimly.infer("tf.MatMul", (3, 2), (3, 4), transpose_a=True)) == "[2,4]"
    assert str(dimly.infer("tf.Placeholder", dtype="bool", shape=(None, 3))) == "bool[?,3]"
    assert dimly.infer("onnx.Constant", value=np.array([[1.5]]))[0].contents == [[1.5]]


def test_types() -> None:
    image = Type(("n", "(h+1)//2", "a name", None), "float32")
    assert str(image) == "float32[n,(h+1)//2,`a name`,?]"
    assert Type(image.shape, image.dtype) == image == pickle.loads(pickle.dumps(image))
    assert image.at({"a name": 2}, h=7).shape == ("n", 4, 2, None)
    assert {image: 1}[Type.parse(str(image))] == 1
    assert (Type().shape, Type().dtype, Type().contents) == (None, None, None)
    assert str(Type(dtype="int64", contents=["n", -1])) == "int64[2]=[n,-1]"
    sequence = Type.parse("seq(int64[2], n)")
    assert (sequence.kind, sequence.length, str(sequence.inner[0])) == ("sequence", "n", "int64[2]")


def test_a_rejection_tells_where() -> None:
    registry = dimly.Registry()
    registry.load_text("\nop Pair { [n]; [?, n] -> [n] }", "pair.shape")
    with pytest.raises(dimly.RejectedError, match="2 and 3") as raised:
        registry.infer("Pair", (2,), (1, 3))
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.file, error.line, error.input, error.dimension) == ("pair.shape", 2, 1, 1)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (dimly.UsageError, lambda: dimly.op("onnx.MatMol")),
        (dimly.UsageError, lambda: dimly.op("onnx.Concat", axis="int64")),
        (dimly.UsageError, lambda: Type((), "float33")),
        (dimly.MalformedError, lambda: dimly.infer("onnx.Relu", "[1,")),
        (dimly.RejectedError, lambda: dimly.infer("onnx.Relu", (-1,))),
        (dimly.LimitError, lambda: dimly.Registry(limits={"rank": 1}).infer("onnx.Relu", (1, 2))),
        (dimly.FileError, lambda: dimly.Registry("no/such.shape")),
        (ValueError, lambda: dimly.Registry(limits={"ranks": 1})),
        (ValueError, lambda: Type(contents=[[1], [2, 3]])),
        (OverflowError, lambda: dimly.infer("onnx.Relu", (2**70,))),
        (TypeError, lambda: dimly.infer("onnx.Relu", (1.5,))),
        (TypeError, lambda: dimly.infer("onnx.Relu", 3)),
        (TypeError, lambda: dimly.op("onnx.Concat", axis={})),
    ],
)
def test_mistakes(error: type[Exception], call: Any) -> None:
    with pytest.raises(error):
        call()


def test_loading_reports_every_mistake_and_loads_nothing() -> None:
    registry = dimly.Registry()
    with pytest.raises(dimly.RuleError) as raised:
        registry.load_text("op A { s -> x }\nop B { s -> y }\nop C { s -> s }")
    assert [error.line for error in (raised.value, *raised.value.others)] == [1, 2]
    assert "C" not in registry.op_names()


def test_dimly_path(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "mine.shape").write_text("op Mine { s -> [*s, 1] }")
    monkeypatch.setenv("DIMLY_PATH", str(tmp_path))
    assert str(dimly.infer("Mine", (2,))) == "[2,1]"
    assert "Mine" not in dimly.Registry().op_names()


def test_cases(tmp_path: Path) -> None:
    (tmp_path / "a.shape").write_text("op Mine {\n s -> s\n example [1] -> [1]\n}")
    (tmp_path / "b.infer").write_bytes(b"\xef\xbb\xbfop Mine\r\n[2] -> [3]")
    example, case = dimly.run_cases(tmp_path)
    assert example.passed
    assert (case.passed, case.line, case.case, case.expected) == (False, 2, "Mine: [2]", "[3]")


def test_a_host_function_on_many_threads() -> None:
    def halved(size: int) -> int:
        if size % 2:
            raise ValueError(f"{size} is odd")
        return size // 2

    registry = dimly.Registry()
    registry.add_function("halved", 1, halved)
    registry.load_text("op Half { [n] -> [halved(n)] }")
    half = registry.op("Half")
    with ThreadPoolExecutor(4) as pool:
        shapes = list(pool.map(lambda n: half.infer((2 * n,))[0].shape, range(200)))
    assert shapes == [(n,) for n in range(200)]
    assert str(half.infer("[n]")) == "[?]"
    with pytest.raises(dimly.RejectedError, match="3 is odd"):
        half.infer((3,))


def test_a_long_call_releases_the_gil(tmp_path: Path) -> None:
    cases = tmp_path / "many.infer"
    cases.write_text("op onnx.Relu\n" + "[2] -> in0\n" * 50_000)
    registry, finished = dimly.Registry(), threading.Event()
    worker = threading.Thread(target=lambda: (registry.run_cases(cases), finished.set()))
    interval = sys.getswitchinterval()
    # Now this thread runs again only when the worker gives the GIL up, or ends.
    sys.setswitchinterval(1000)
    try:
        worker.start()
        assert not finished.is_set()
    finally:
        worker.join()
        sys.setswitchinterval(interval)
