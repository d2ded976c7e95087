"""What the extension keeps between calls, and its stubs."""

import ast
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dimly
import numpy as np
import pytest
from dimly import Type, _native


def test_attributes_that_python_finds_equal_stay_apart():
    given = [str(dimly.infer("aten.full", size=[2], fill_value=one)) for one in (1, 1.0, True) * 2]
    assert [text.partition("[")[0] for text in given] == ["int64", "float32", "bool"] * 2


def test_an_attribute_that_changes_between_calls():
    for order in ([0, 1, 2], np.array([0, 1, 2])):
        assert dimly.infer("onnx.Transpose", (4, 5, 6), perm=order)[0].shape == (4, 5, 6)
        order[:2] = 1, 0
        assert dimly.infer("onnx.Transpose", (4, 5, 6), perm=order)[0].shape == (5, 4, 6)


def test_element_types_as_objects():
    for to in (np.int8, np.dtype("int16"), "int32", dimly.DType("int64")) * 2:
        assert dimly.infer("onnx.Cast", (2,), to=to)[0].dtype == np.dtype(to).name


def test_a_load_replaces_an_op_that_was_used():
    registry = dimly.Registry()
    for size in (1, 2):
        registry.load_text(f"op Mine {{ s -> [{size}] }}")
        assert registry.infer("Mine", ())[0].shape == (size,)


def test_more_ops_than_are_kept_on_many_threads():
    def flat(size):
        return dimly.infer("aten.view", (size, 2), size=[2 * size])[0].shape

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(flat, range(10_000))) == [(2 * size,) for size in range(10_000)]


def test_nothing_of_a_call_shows_in_the_next():
    first = dimly.infer("onnx.Identity", "int64[1]=[n]")
    assert dimly.infer("onnx.MatMul", "[n,k];[768,2]").facts == ("k == 768",)
    second = dimly.infer("onnx.Identity", (1,))
    assert (str(first), str(second), second.facts) == ("int64[1]=[n]", "[1]", ())


def test_a_host_function_that_infers():
    registry = dimly.Registry()
    registry.add_function("doubled", 1, lambda n: joined(n).shape[0])
    registry.load_text("op Both { [n]; [m] -> [doubled(n), m] }")

    def joined(n):
        return registry.infer("onnx.Concat", (n,), (n,), axis=0)[0]

    assert registry.infer("Both", (3,), (5,))[0].shape == (6, 5)


def test_ctrl_c_in_a_host_function_is_no_rejection():
    registry = dimly.Registry()
    registry.add_function("slow", 1, lambda n: signal.raise_signal(signal.SIGINT))
    registry.load_text("op Slow { [n] -> [slow(n)] }")
    with pytest.raises(KeyboardInterrupt):
        registry.infer("Slow", (1,))


def test_a_list_that_holds_itself():
    axes = []
    axes.append(axes)
    with pytest.raises(RecursionError):
        dimly.infer("onnx.Transpose", (1,), perm=axes)
    with pytest.raises(TypeError):
        dimly.infer("onnx.Relu", axes)


def test_a_type_that_was_never_initialised():
    with pytest.warns(RuntimeWarning, match="uninitialized"), pytest.raises(TypeError):
        dimly.infer("onnx.Relu", Type.__new__(Type))


def test_the_end_of_a_program_is_quiet():
    code = "import dimly; r = dimly.Registry(); r.add_function('f', 0, lambda r=r: 1)"
    folder = Path(dimly.__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_stubs_are_complete():
    """nanobind's functions have no signatures to inspect, so this compares the names."""

    def public(names):
        return {name for name in names if not name.startswith("_")}

    def declared(scope):
        targets = [getattr(node, "target", node) for node in scope.body]
        return public(getattr(node, "name", getattr(node, "id", "_")) for node in targets)

    stubs = ast.parse(Path(dimly.__file__).with_name("_native.pyi").read_text())
    assert declared(stubs) == public(vars(_native))
    for node in stubs.body:
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            assert declared(node) == public(vars(getattr(_native, node.name)))
